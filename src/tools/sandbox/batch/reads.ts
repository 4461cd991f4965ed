// How Batch answers a GET: filtered, paged, cut down by `$select` and guarded by ETags.
import { sameName } from '../../../core/text.js';
import type { Omission } from '../kit/stand-in.js';
import { parseFilter } from './filter.js';
import type { Filterable } from './filterable.js';
import { type BatchRequest, invalidQuery, jsonReply, metadataOf } from './kit.js';
import { type Json, propertyNames, type ShapeName } from './validate.js';

interface Listing<Item> {
  shape: ShapeName;
  items: readonly Item[];
  /** Pages follow this key's order, so an item that comes or goes between two pages displaces no other. */
  key(item: Item): string;
  view(item: Item): Json;
  filterable?: Filterable;
  /** Where Batch's pages hold fewer than 1,000. */
  largestPage?: number;
}

export function listReply<Item>(request: BatchRequest, listing: Listing<Item>): Response {
  const query = request.url.searchParams;
  const filter = query.get('$filter');
  const matches = filter ? parseFilter(filter, listing.filterable ?? {}) : () => true;
  const select = selection(request, listing.shape);
  const size = Math.min(request.pageSize, maxResults(query, listing.largestPage ?? 1000));
  const from = query.get('$skiptoken') ?? '';
  const rest = listing.items
    .map((item) => ({ item, key: listing.key(item).toLowerCase() }))
    .filter(({ key }) => key >= from)
    .sort((a, b) => (a.key < b.key ? -1 : 1));
  const metadata = metadataOf(request, request.url.pathname.split('/').at(-1) ?? '');
  const value: Json[] = [];
  for (const { item, key } of rest) {
    const view = listing.view(item);
    if (!matches(view)) continue;
    if (value.length === size)
      return jsonReply({ ...metadata, value, 'odata.nextLink': linkFrom(request.url, key) });
    value.push(select(view));
  }
  return jsonReply({ ...metadata, value });
}

export function resourceReply(request: BatchRequest, shape: ShapeName, view: Json): Response {
  const metadata = metadataOf(request, `${request.url.pathname.split('/').at(-2)}/@Element`);
  const body = { ...metadata, ...selection(request, shape)(view) };
  const etag = view.eTag;
  if (typeof etag !== 'string') return jsonReply(body);
  const unwanted = request.header('if-none-match') === etag || (request.etag ?? etag) !== etag;
  if (unwanted) return new Response(null, { status: 304, headers: { etag } });
  const modified = new Date(String(view.lastModified)).toUTCString();
  return jsonReply(body, 200, { etag, 'last-modified': modified });
}

function linkFrom(url: URL, key: string): string {
  const next = new URL(url);
  next.searchParams.set('$skiptoken', key);
  // A plus sign for a space does not survive every client's handling of the link.
  next.search = next.search.replaceAll('+', '%20');
  return next.href;
}

function maxResults(query: URLSearchParams, largest: number): number {
  const asked = Number(query.get('maxresults') ?? largest);
  if (Number.isInteger(asked) && asked >= 1 && asked <= largest) return asked;
  throw invalidQuery('maxresults', `It must be from 1 to ${largest}`);
}

const KINDS: Partial<Record<ShapeName, Omission['kind']>> = {
  CloudPool: 'pool',
  ComputeNode: 'node',
  CloudJob: 'job',
};

function selection(request: BatchRequest, shape: ShapeName): (view: Json) => Json {
  const select = askedFor(request, shape);
  const omissions = request.omissions.filter(({ kind }) => kind === KINDS[shape]);
  if (omissions.length === 0) return select;
  return (view) => {
    const omitted = omissions.flatMap(({ id, fields }) => (sameName(id, String(view.id)) ? fields : []));
    return Object.fromEntries(Object.entries(select(view)).filter(([name]) => !omitted.includes(name)));
  };
}

function askedFor({ url, apiVersion }: BatchRequest, shape: ShapeName): (view: Json) => Json {
  const expand = url.searchParams.get('$expand');
  if (expand && expand !== 'stats') throw invalidQuery('$expand', 'Only stats can be expanded');
  const select = url.searchParams.get('$select');
  if (!select || select === '*') return (view) => view;
  const allowed = propertyNames(shape, apiVersion);
  const names = select.split(',').map((name) => name.trim());
  const unknown = names.find((name) => !allowed.includes(name));
  if (unknown !== undefined) throw invalidQuery('$select', `There is no property ${unknown}`);
  return (view) => {
    const selected: Json = {};
    for (const name of names) selected[name] = view[name];
    return selected;
  };
}
