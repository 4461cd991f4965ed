// Faults that the product once had. Each is put back by editing the source as it is bundled.
export const OLD_FAULTS = [
  {
    fault: 'An adopted Spot pool gets dedicated nodes',
    story: 'wide',
    edits: [['src/pools/ownership/entries.ts', 'config.scale.spot || !inherited?.spotShare', 'true']],
  },
  {
    fault: 'An adopted pool loses its cap',
    story: 'wide',
    edits: [['src/pools/ownership/entries.ts', 'const { max } = inherited;', 'const max = 2499;']],
  },
  {
    fault: 'A running pool does not wait for adopt',
    story: 'wide',
    edits: [['src/pools/ownership/standing.ts', 'ownership ? undefined : notAdopted(info)', 'undefined']],
  },
  {
    fault: 'A release requeues running tasks',
    story: 'wide',
    edits: [['src/pools/ownership/safe-formula.ts', 'before.unshift(LET_TASKS_FINISH)', 'void 0']],
  },
  {
    fault: 'A release does not give the fixed size back',
    story: 'wide',
    edits: [
      [
        'src/pools/ownership/sizing-after.ts',
        'return saved ? undefined : size;',
        'return saved ? undefined : NO_NODES;',
      ],
    ],
  },
  {
    fault: 'A dropped pool keeps its nodes, and raises nothing',
    story: 'wide',
    edits: [['src/pools/ownership/entries.ts', 'isOurs(pool) && !configOfPool(account, pool.id)', 'false']],
  },
  {
    fault: 'The pools of a dead app freeze',
    story: 'wide',
    edits: [['src/pools/watchdog/watchdog.ts', 'now - heartbeat.at >= SILENT_AFTER;', 'false;']],
  },
  {
    fault: 'A rollout reboots queue workers',
    story: 'workers',
    edits: [['src/pools/nodes/workers.ts', 'return daemonsMayWork &&', 'return false &&']],
  },
  {
    fault: 'A forgotten pause reaches nobody',
    story: 'wide',
    edits: [['src/pools/pass/decide/conditions.ts', '[idle.condition, waiting.condition]', '[]']],
  },
  {
    fault: 'A failed read clears a condition',
    story: 'wide',
    edits: [
      ['src/pools/pass/decide/conditions.ts', 'work.unknown.length + backlog.unknown.length === 0', 'true'],
      ['src/app/absences.ts', 'return isOfBatch &&', 'return false &&'],
    ],
  },
];
