// One command line that runs a pool's own command and then ours, and that can be taken apart again.

interface Commands {
  /** Absent where the pool had no start task. */
  own?: string;
  added: string;
}

const QUOTE_IN_QUOTES = `'"'"'`;
const ON_LINUX = /^\/bin\/sh -c '[^']*' poolkeeper '((?:[^']|'"'"')*)'(?: (.+))?$/s;
const ON_WINDOWS = /^cmd \/s \/c "(?:(.+?) && )??cd \. && (.+)"$/s;

/** Nextflow's command fails if this folder is there, as it can be after the reboot that a rollout needs. */
const MAKES_BIN = /\bmkdir \$AZ_BATCH_NODE_SHARED_DIR\/bin\b/;
/** A folder that an earlier start task made as an admin can only be moved aside. */
const CLEAR_BIN = 'bin="${AZ_BATCH_NODE_SHARED_DIR:?}/bin"; rm -rf "$bin" || mv "$bin" "$bin.$(date +%s)"; ';
const REPEATABLE = /^\/bin\/sh -c '[^']*' poolkeeper-reboot (.+)$/s;

export function failsAfterReboot(commandLine: string): boolean {
  return MAKES_BIN.test(commandLine) && !ON_LINUX.test(commandLine) && !REPEATABLE.test(commandLine);
}

/** The command in a form that can run again on the same node. Most need no change. */
export function repeatable(commandLine: string): string {
  return failsAfterReboot(commandLine)
    ? `/bin/sh -c '${CLEAR_BIN}exec "$@"' poolkeeper-reboot ${commandLine}`
    : commandLine;
}

/** Undoes `repeatable`. */
export function asWritten(commandLine: string): string {
  return REPEATABLE.exec(commandLine)?.[1] ?? commandLine;
}

export function joinCommands({ own, added }: Commands, os: 'linux' | 'windows'): string {
  // `cd .` does nothing. It shows where the added command begins.
  if (os === 'windows') return `cmd /s /c "${own ? `${own} && ` : ''}cd . && ${added}"`;
  const script = `${MAKES_BIN.test(own ?? '') ? CLEAR_BIN : ''}added=$1; shift; "$@" && eval "$added"`;
  // The pool's own command comes last and unquoted, so that Batch splits it into the same words as before.
  return `/bin/sh -c '${script}' poolkeeper '${added.replaceAll("'", QUOTE_IN_QUOTES)}'${own ? ` ${own}` : ''}`;
}

/** Undefined for a command line that `joinCommands` did not write. */
export function splitCommands(commandLine: string): Commands | undefined {
  const [, quoted, last] = ON_LINUX.exec(commandLine) ?? [];
  if (quoted !== undefined) return { own: last, added: quoted.replaceAll(QUOTE_IN_QUOTES, "'") };
  const [, own, added] = ON_WINDOWS.exec(commandLine) ?? [];
  return added === undefined ? undefined : { own, added };
}
