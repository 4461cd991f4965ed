import { MAX_POOLS } from '../../config/limits.js';
import { InputError } from '../../core/errors.js';
import { at, type Fields } from '../../core/plain-data.js';
import { cleanText, listSome } from '../../core/text.js';
import { isBatchTemplate, isParametersOf, readBatchTemplate } from './arm/batch-template.js';
import { isArmParameters, isArmTemplate, readArmTemplate } from './arm/template.js';
import { assemble, isImported } from './convert/assemble.js';
import { parseJson } from './convert/json.js';
import { isListing, readListing } from './convert/listing.js';
import {
  Budget,
  type Disk,
  type InputFile,
  type Note,
  type Place,
  type Reading,
  type Resource,
} from './convert/model.js';
import { parseId } from './convert/resource-id.js';
import { isPulumiStack, readPulumiStack } from './pulumi.js';
import { readCode } from './terraform/code.js';
import { isTerraformJson, type Source } from './terraform/declarations.js';
import { parseHcl } from './terraform/hcl.js';
import { isTerraformState, readTerraformState } from './terraform/state.js';

export { poolEntry } from './convert/pool-entry.js';
export { renderConfig, renderNote } from './convert/render.js';

interface ImportOptions extends Place, Disk {
  /** Leaves out definitions and start tasks, for pools that another tool goes on owning. */
  sizingOnly?: boolean;
}

interface Imported {
  /** A config in observe mode. It validates once its blanks are filled. */
  config: Fields;
  notes: Note[];
}

const FORMATS =
  'Terraform (.tf, .tfvars, state, `terraform show -json`, cdk.tf.json), an ARM template, ' +
  'a template of the Batch CLI, `pulumi stack export`, or the JSON of `az batch pool create`, `show` or `list`';

/** How a note begins that tells of a field which has no place in a definition. */
const NOT_CARRIED = 'is not carried over';
/** The last step of a field's path, where it may have been meant to size a pool. */
const SIZING_FIELD = /(scal(e|ing)|dedicated|low_?priority|formula|target\w*nodes?$)[^.]*$/i;

function isAboutDefinition({ field, message }: Note): boolean {
  return message.startsWith(NOT_CARRIED) && !SIZING_FIELD.test(field);
}

async function parse({ path, text: saved }: InputFile): Promise<Source> {
  const file = { path, text: cleanText(saved) };
  if (/\.bicep(param)?$/i.test(path)) {
    throw new InputError(`${path} is Bicep. Run \`az bicep build --file ${path}\` and import the JSON.`);
  }
  const isJson = /\.(jsonc?|tfstate)$/i.test(path) || /^\s*[[{]/.test(file.text);
  return { path, isJson, content: isJson ? parseJson(file) : await parseHcl(file) };
}

async function readAll(sources: readonly Source[], reading: Reading): Promise<Resource[]> {
  const contents = sources.filter(({ isJson }) => isJson).map(({ content }) => content);
  const parameters = contents.filter(isArmParameters);
  const batchTemplates = contents.filter(isBatchTemplate);
  const terraform: Source[] = [];
  const found = sources.flatMap((source) => {
    const { path, content, isJson } = source;
    if (isJson && !/\.tfvars\.json$/i.test(path)) {
      if (isArmParameters(content)) return [];
      if (isTerraformState(content)) return readTerraformState(path, content, reading);
      if (isArmTemplate(content)) return readArmTemplate(path, content, parameters, reading);
      if (isPulumiStack(content)) return readPulumiStack(path, content, reading);
      if (batchTemplates.some((template) => isParametersOf(template, content))) return [];
      if (isListing(content)) return readListing(path, content, reading);
      if (isBatchTemplate(content)) {
        const given = contents
          .map((one) => (isArmParameters(one) ? at(one, 'parameters') : one))
          .filter((one) => isParametersOf(content, one));
        return readBatchTemplate(path, content, given, reading);
      }
      if (!isTerraformJson(content))
        throw new InputError(`${path} is in no format that can be imported. Give ${FORMATS}.`);
    }
    terraform.push(source);
    return [];
  });
  return [...found, ...(await readCode(terraform, reading, parse))];
}

/** One note for each file names the resources that are not ours to keep. */
function keepOurs(resources: readonly Resource[], notes: Note[]): Resource[] {
  const others = new Map<string, string[]>();
  const ours = resources.filter(({ file, address, id }) => {
    if (isImported(parseId(id)?.type ?? '')) return true;
    if (!others.get(file)?.push(address)) others.set(file, [address]);
    return false;
  });
  for (const [file, addresses] of others) {
    notes.push({
      file,
      field: listSome(addresses, 20),
      message: 'left out: not of a kind that poolkeeper keeps.',
    });
  }
  return ours;
}

async function configOf(sources: readonly Source[], reading: Reading, sizingOnly: boolean): Promise<Fields> {
  try {
    const resources = keepOurs(await readAll(sources, reading), reading.notes);
    if (resources.filter(({ id }) => /\/pools\/[^/]+$/i.test(id)).length > MAX_POOLS)
      throw new InputError(`These files hold more than the limit of ${MAX_POOLS} pools for one config.`);
    return assemble(resources, reading, sizingOnly);
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    throw new InputError(
      'The expressions in these files give a value that is too large or too deeply nested.',
    );
  }
}

/** Turns what people already have into a config. Throws InputError for a file that cannot be read at all. */
export async function importFiles(
  files: readonly InputFile[],
  options: ImportOptions = {},
): Promise<Imported> {
  const { readFile, readBytes, listFolder, fromShell, sizingOnly = false, ...place } = options;
  const reading: Reading = {
    place,
    notes: [],
    budget: new Budget(),
    disk: { readFile, readBytes, listFolder, fromShell },
  };
  const sources: Source[] = [];
  for (const file of files) sources.push(await parse(file));
  const config = await configOf(sources, reading, sizingOnly);
  const notes = reading.notes.filter((note) => !(sizingOnly && isAboutDefinition(note)));
  return { config, notes: [...new Map(notes.map((note) => [JSON.stringify(note), note])).values()] };
}
