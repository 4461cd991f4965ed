// Faults that the product once had. Each is put back by one edit of the source as it is bundled.
export const OLD_FAULTS = [
  {
    fault: 'An adopted Spot pool gets dedicated nodes',
    story: 'wide',
    file: 'src/pools/ownership/entries.ts',
    edit: ['config.scale.spot || !inherited?.spotShare', 'true'],
  },
  {
    fault: 'An adopted pool loses its cap',
    story: 'wide',
    file: 'src/pools/ownership/entries.ts',
    edit: ['const { max } = inherited;', 'const max = 2499;'],
  },
  {
    fault: 'A running pool does not wait for adopt',
    story: 'wide',
    file: 'src/pools/ownership/standing.ts',
    edit: ['ownership ? undefined : notAdopted(info)', 'undefined'],
  },
  {
    fault: 'A release requeues running tasks',
    story: 'wide',
    file: 'src/pools/ownership/safe-formula.ts',
    edit: ['before.unshift(LET_TASKS_FINISH)', 'void 0'],
  },
  {
    fault: 'A release does not give the fixed size back',
    story: 'wide',
    file: 'src/pools/ownership/sizing-after.ts',
    edit: ['return saved ? undefined : size;', 'return saved ? undefined : NO_NODES;'],
  },
  {
    fault: 'A dropped pool keeps its nodes, and raises nothing',
    story: 'wide',
    file: 'src/pools/ownership/entries.ts',
    edit: ['isOurs(pool) && !configOfPool(account, pool.id)', 'false'],
  },
  {
    fault: 'The pools of a dead app freeze',
    story: 'wide',
    file: 'src/pools/watchdog/watchdog.ts',
    edit: ['now - heartbeat.at >= SILENT_AFTER;', 'false;'],
  },
  {
    fault: 'A rollout reboots queue workers',
    story: 'workers',
    file: 'src/pools/nodes/workers.ts',
    edit: ['return daemonsMayWork &&', 'return false &&'],
  },
  {
    fault: 'A forgotten pause reaches nobody',
    story: 'wide',
    file: 'src/pools/pass/decide/conditions.ts',
    edit: ['[idle.condition, waiting.condition]', '[]'],
  },
  {
    fault: 'A failed read clears a condition',
    story: 'wide',
    file: 'src/pools/pass/decide/conditions.ts',
    edit: ['work.unknown.length + backlog.unknown.length === 0', 'true'],
  },
];
