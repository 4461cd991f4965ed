// Inputs past each limit, and the most costly ones that we know of inside them.
const MB = 2 ** 20;
const ROOM = 4 * MB - 4096;
const ACCOUNT = '/subscriptions/0/resourceGroups/g/providers/Microsoft.Batch/batchAccounts/main';
const HEAD = `version: 1\naccounts:\n  main: { id: ${ACCOUNT} }\n`;

export type Kind = 'config' | 'formula' | 'message' | 'trace' | 'import';

export interface Input {
  kind: Kind;
  name: string;
  /** Where the reader goes by the file's name. */
  extension?: string;
  text(): string;
  /** What the answer must say. */
  says: RegExp;
  /** It breaks no limit, so it is read in full. */
  inside?: boolean;
}

const times = (count: number, part: (index: number) => string, separator = ''): string =>
  Array.from({ length: count }, (_, index) => part(index)).join(separator);
const fill = (part: string, bytes = ROOM): string => part.repeat(bytes / part.length);
const pools = (count: number, body: (index: number) => string): string =>
  `pools:\n${times(count, (index) => `  p${index}:${body(index)}\n`)}`;
const formulaPool = (formula: string): string => ` { scale: { max: 9, formula: ${formula} } }`;
const nested = (depth: number): string =>
  `$TargetDedicatedNodes = ${'('.repeat(depth)}1${')'.repeat(depth)};`;
const sums = (bytes: number): string => `${fill('x = 1 + 2; ', bytes - 40)}$TargetDedicatedNodes = x;`;

const VARIABLES = Array.from({ length: 14 }, (_, index) => ({ name: `V${index}`, value: 'some' }));
const RICH_POOL = { scale: { max: 10 }, startTask: { commandLine: 'x', environmentSettings: VARIABLES } };
const RICH_YAML =
  '\n    scale:\n      max: 10\n    startTask:\n      commandLine: ./setup.sh\n      environmentSettings:' +
  times(16, (index) => `\n        - name: V${index}\n          value: some`);
const richJson = (count: number): string =>
  `{"version":1,"accounts":{"main":{"id":"${ACCOUNT}"}},"pools":{${times(count, (index) => `"p${index}":${JSON.stringify(RICH_POOL)}`, ',')}}}`;
const LAUGHS = times(30, (level) => `a${level + 1}: &a${level + 1} [${`*a${level},`.repeat(9)}]\n`);

type Row = [name: string, says: RegExp, text: () => string, extension?: string];

const group = (kind: Kind, inside: boolean, rows: Row[]): Input[] =>
  rows.map(([name, says, text, extension]) => ({ kind, inside, name, says, text, extension }));

const CONFIGS_PAST: Row[] = [
  ['4 MB and a byte', /4 MB/, () => '#'.repeat(4 * MB + 1)],
  ['100 MB', /4 MB/, () => '#'.repeat(100 * MB)],
  ['5,001 pools in 3.9 MB of YAML', /5,000 pools/, () => HEAD + pools(5001, () => RICH_YAML)],
  ['5,001 pools in JSON', /5,000 pools/, () => richJson(5001)],
  ['5,001 pools in flow YAML', /5,000 pools/, () => richJson(5001).replace(/"(\w+)":/g, '$1: ')],
  ['120,000 pools', /5,000 pools/, () => HEAD + pools(120_000, () => ' { scale: { max: 1 } }')],
  ['4 MB of brackets', /limit of 200/, () => fill('[')],
  ['4 MB of closing brackets', /limit/, () => fill(']')],
  ['4 MB of stray quotes', /limit/, () => fill('"a" ')],
  ['4 MB of nested dashes', /limit of 200/, () => fill('- ')],
  ['2,800 levels of indentation', /limit of 200/, () => times(2800, (depth) => `${' '.repeat(depth)}a:\n`)],
  ['a billion laughs', /limit/, () => `a0: &a0 [x]\n${LAUGHS}`],
  ['an alias of itself', /limit/, () => `${HEAD}pools: &p { a: *p }`],
  ['4 MB of aliases', /limit/, () => `a: &a 1\nb:\n${fill('- *a\n')}`],
  [
    '200,000 anchors, each used',
    /limit/,
    () => times(200_000, (index) => `- &a${index} 1\n- *a${index}\n`).slice(0, ROOM),
  ],
  ['two million values in JSON', /limit/, () => `{"a":[${fill('1,')}1]}`],
  ['a million values in YAML', /limit/, () => `a:\n${fill('- 1\n')}`],
  ['a formula of 3.9 MB', /64 KB/, () => HEAD + pools(1, () => formulaPool(`"${sums(ROOM)}"`))],
  ['a formula of 65 KB', /64 KB/, () => HEAD + pools(1, () => formulaPool(`"${sums(65 * 1024)}"`))],
  [
    '5,000 merges of 20,000 keys',
    /limit/,
    () => `a: &a {${times(20_000, (index) => `k${index}: 1,`)}}\nb:\n${'- <<: *a\n'.repeat(5000)}`,
  ],
  ['a formula nested 201 deep', /200/, () => HEAD + pools(1, () => formulaPool(`"${nested(201)}"`))],
];

const CONFIGS_INSIDE: Row[] = [
  ['5,000 pools in 3.9 MB of YAML', /valid|revision/, () => HEAD + pools(5000, () => RICH_YAML)],
  ['5,000 pools in JSON', /valid|revision/, () => richJson(5000)],
  [
    '5,000 formulas that each read a month of samples',
    /valid|revision/,
    () =>
      HEAD +
      pools(5000, (index) =>
        formulaPool(`"$TargetDedicated = ${index} + std($PendingTasks.GetSample(86400))"`),
      ),
  ],
  [
    '5,000 different formulas',
    /valid|revision/,
    () => HEAD + pools(5000, (index) => formulaPool(`"y = ${index}; ${sums(700)}"`)),
  ],
  [
    '5,000 aliases of an 8 KB formula',
    /valid|revision/,
    () => HEAD + pools(5000, (index) => formulaPool(index ? '*f' : `&f "${sums(8000)}"`)),
  ],
  ['4 MB of empty lines', /valid|revision/, () => HEAD + fill('\n')],
  ['2 MB of stray quotes', /Unexpected/, () => fill('"a" ', 2 * MB)],
  ['200,000 unknown keys', /unknown key/, () => HEAD + times(200_000, (index) => `key${index}: 1\n`)],
  [
    '400,000 wrong values',
    /must be one of|too many values/,
    () => HEAD + pools(1, () => ` { accept: [${'x,'.repeat(400_000)}] }`),
  ],
];

const submit = (tasks: string): string =>
  `{"version":1,"type":"submit","pool":"p","job":"j","tasks":[${tasks}]}`;
const task = (index: number): string => `{"id":"t${index}","commandLine":"x"}`;

const MESSAGES: Row[] = [
  ['1 MB and a byte', /1 MB/, () => ' '.repeat(MB + 1)],
  ['20 MB', /1 MB/, () => submit(times(600_000, task, ','))],
  ['10,001 tasks', /10,000/, () => submit(times(10_001, task, ','))],
  ['1 MB of nesting', /limit of 16/, () => submit(fill('[', MB / 2 - 99) + fill(']', MB / 2 - 99))],
];

const FORMULAS: Row[] = [
  ['64 KB and a byte', /64 KB/, () => ' '.repeat(65_537)],
  ['30 MB', /64 KB/, () => sums(30 * MB)],
  ['100 MB', /limit/, () => sums(100 * MB)],
  ['nested 201 deep', /200/, () => nested(201)],
  ['nested 30,000 deep', /200/, () => nested(30_000)],
  ['60,000 minus signs', /200/, () => `x = ${'-'.repeat(60_000)}1;`],
];

const YEARS = ['2020-01-01', '2023-01-01'];
const NEXTFLOW = 'task_id\tstatus\tsubmit\trealtime\tcpus\n';
const SACCT = 'JobID|Submit|Elapsed|NCPUS|State\n';
const nextflowRow = (day: string, id: number, cpus = 1): string =>
  `${id}\tCOMPLETED\t${day} 00:00:00\t1m\t${cpus}\n`;
const sacctRow = (day: string, id: number, cpus = 1): string =>
  `${id}|${day}T00:00:00|00:01:00|${cpus}|COMPLETED\n`;
const swfRow = (second: number, cpus = 1): string => `1 ${second} 0 60 ${cpus}${' 1'.repeat(13)}\n`;
const batchTask = (day: string, slots = 1): object => ({
  creationTime: `${day}T00:00:00Z`,
  requiredSlots: slots,
  executionInfo: { startTime: `${day}T00:00:00Z`, endTime: `${day}T00:01:00Z` },
});
const [DAY = ''] = YEARS;
const TOO_MANY = 5_000_001;

const TRACES: Row[] = [
  ['CSV, 5,000,001 rows', /5 million/, () => `submit_s,duration_s,tasks\n${'0,60,1\n'.repeat(TOO_MANY)}`],
  ['CSV, a trillion tasks in a row', /5 million/, () => 'submit_s,duration_s,tasks\n0,60,1000000000000\n'],
  ['CSV, 3 years', /2 years/, () => 'submit_s,duration_s,tasks\n0,60,1\n94608000,60,1\n'],
  ['Nextflow, 5,000,001 rows', /5 million/, () => NEXTFLOW + nextflowRow(DAY, 1).repeat(TOO_MANY)],
  [
    'Nextflow, 3 years',
    /2 years/,
    () => NEXTFLOW + YEARS.map((day, id) => nextflowRow(day, id + 1)).join(''),
  ],
  ['sacct, 5,000,001 rows', /5 million/, () => SACCT + sacctRow(DAY, 1).repeat(TOO_MANY)],
  ['sacct, 3 years', /2 years/, () => SACCT + YEARS.map((day, id) => sacctRow(day, id + 1)).join('')],
  ['SWF, 5,000,001 rows', /5 million/, () => swfRow(0).repeat(TOO_MANY)],
  ['SWF, 3 years', /2 years/, () => swfRow(0) + swfRow(94_608_000)],
  ['Batch, 5,000,001 slots', /5 million/, () => JSON.stringify([batchTask(DAY, TOO_MANY)])],
  ['Batch, 3 years', /2 years/, () => JSON.stringify(YEARS.map((day) => batchTask(day)))],
];

const terraformPool = (more: string): string =>
  `resource "azurerm_batch_pool" "p" {\n  name = "p"\n  account_name = "a"\n  resource_group_name = "g"\n  ${more}\n}\n`;
const listedPool = (index: number): string =>
  `{"id":"${ACCOUNT}/pools/p${index}","name":"p${index}","type":"Microsoft.Batch/batchAccounts/pools","properties":{"vmSize":"Standard_D2s_v3"}}`;

const IMPORTS: Row[] = [
  ['200 MB', /limit/, () => ' '.repeat(200 * MB), 'json'],
  ['5,001 pools', /5,?000/, () => `[${times(5001, listedPool, ',')}]`, 'json'],
  ['4 MB of brackets in JSON', /limit/, () => fill('['), 'json'],
  ['100,000 brackets in HCL', /limit/, () => `a = ${'['.repeat(100_000)}`, 'tf'],
  ['a count of a billion', /5,?000/, () => terraformPool('count = 1000000000'), 'tf'],
];

const IMPORTS_INSIDE: Row[] = [
  ['60 MB of numbers', /no format|no Batch|limit/, () => `{"a":[${fill('1,', 60 * MB)}1]}`, 'json'],
  ['60 MB of HCL', /no Batch|limit/, () => `locals {\n  a = [${fill('1,', 60 * MB)}]\n}`, 'tf'],
];

export const INPUTS: readonly Input[] = [
  ...group('config', false, CONFIGS_PAST),
  ...group('formula', false, FORMULAS),
  ...group('message', false, MESSAGES),
  ...group('trace', false, TRACES),
  ...group('import', false, IMPORTS),
  ...group('config', true, CONFIGS_INSIDE),
  ...group('import', true, IMPORTS_INSIDE),
];
