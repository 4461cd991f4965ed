// Capacity asked for ahead of the work.
import type { NodeInfo } from '../core/batch.js';
import { DAY, isoTime, MINUTE, SECOND } from '../core/clock.js';
import { listSome, plural } from '../core/text.js';
import type { Floor } from './bounds.js';
import type { Census } from './census.js';

/** Submitters are refused past this many that have yet to end. */
export const MAX_OPEN_RESERVATIONS = 100;
const MAX_REMEMBERED = 500;

/** The same request is a repeat until this long after its time is over. Later, it is a new one. */
const REPEAT_WINDOW = 15 * MINUTE;

/** Longer than any message is retried, so that one which comes late still finds what overtook it. */
const REMEMBER_FOR = DAY;

/** A pass may come late, and a node may take longer than those before it. */
const SAFETY_MARGIN = 30 * SECOND;

/** A message's place in the queue, which it keeps through retries. */
export interface Sent {
  time: number;
  sequence: number;
}

export interface Booking {
  slots: number;
  /** Absent: from when it was sent. */
  at?: number;
  length: number;
  sent: Sent;
  /** Once nodes are being bought, a lead time that shrinks must not give them back. */
  begun?: boolean;
}

/** The two halves merge separately, so the order in which messages are handled does not matter. */
export interface Reservation {
  id: string;
  booking?: Booking;
  cancelled?: Sent;
}

export type ReservationVerb =
  { type: 'reserve'; id: string; booking: Booking } | { type: 'cancel'; id: string; sent: Sent };

interface OpenReservation {
  id: string;
  booking: Booking;
}

function isBefore(a: Sent, b: Sent): boolean {
  return a.time === b.time ? a.sequence < b.sequence : a.time < b.time;
}

function startOf(booking: Booking): number {
  return booking.at ?? booking.sent.time;
}

function endOf(booking: Booking): number {
  return startOf(booking) + booking.length;
}

/** The later one replaces the earlier, unless it only repeats it. */
function prevailing(stored: Booking | undefined, given: Booking): Booking {
  if (!stored) return given;
  const [first, last] = isBefore(given.sent, stored.sent) ? [given, stored] : [stored, given];
  const sameTerms = first.slots === last.slots && first.at === last.at && first.length === last.length;
  return sameTerms && last.sent.time < endOf(first) + REPEAT_WINDOW ? first : last;
}

function merged(stored: Reservation, verb: ReservationVerb): Reservation {
  if (verb.type === 'reserve') return { ...stored, booking: prevailing(stored.booking, verb.booking) };
  return stored.cancelled && isBefore(verb.sent, stored.cancelled)
    ? stored
    : { ...stored, cancelled: verb.sent };
}

function isOpen(reservation: Reservation, now: number): reservation is OpenReservation {
  const { booking, cancelled } = reservation;
  return booking !== undefined && now < endOf(booking) && (!cancelled || isBefore(cancelled, booking.sent));
}

/** Those that are neither over nor cancelled. */
export function openReservations(all: readonly Reservation[] | undefined, now: number): OpenReservation[] {
  return all?.filter((reservation) => isOpen(reservation, now)) ?? [];
}

export function applyReservation(
  all: readonly Reservation[] | undefined,
  verb: ReservationVerb,
  now: number,
): Reservation[] {
  const stored = all?.find(({ id }) => id === verb.id);
  const others = all?.filter((reservation) => reservation !== stored) ?? [];
  if (others.length >= MAX_REMEMBERED) {
    const ended = others.findIndex((reservation) => !isOpen(reservation, now));
    if (ended < 0) return others;
    others.splice(ended, 1);
  }
  return [...others, merged(stored ?? { id: verb.id }, verb)];
}

/** Once a pass: begins those whose nodes must be asked for now, and forgets those long over. */
export function advanceReservations(
  all: readonly Reservation[] | undefined,
  leadTime: number,
  now: number,
): Reservation[] | undefined {
  const kept = all
    ?.filter(
      ({ booking, cancelled }) =>
        now < Math.max(booking ? endOf(booking) : 0, cancelled?.time ?? 0) + REMEMBER_FOR,
    )
    .map((reservation) =>
      isOpen(reservation, now) && now >= startOf(reservation.booking) - leadTime - SAFETY_MARGIN
        ? { ...reservation, booking: { ...reservation.booking, begun: true } }
        : reservation,
    );
  return kept?.length ? kept : undefined;
}

/** What the reservations that have begun ask for together, and since when the oldest has. */
function reservedSlots(
  all: readonly Reservation[] | undefined,
  now: number,
): { slots: number; since: number; why: string } | undefined {
  const begun = openReservations(all, now).filter(({ booking }) => booking.begun);
  if (begun.length === 0) return undefined;
  const names = begun.map(({ id, booking }) => `${id} (${describeBooking(booking)})`);
  return {
    slots: begun.reduce((sum, { booking }) => sum + booking.slots, 0),
    since: Math.min(...begun.map(({ booking }) => booking.sent.time)),
    why: `reservation${begun.length > 1 ? 's' : ''} ${listSome(names)}`,
  };
}

function slotsTakenBefore(node: NodeInfo, time: number): number {
  const older = node.recentTasks.filter((task) => task.endedAt === undefined && task.startedAt < time).length;
  return older === 0 ? 0 : Math.ceil((node.runningSlots * older) / Math.max(older, node.runningTasks));
}

/**
 * A floor, so that a reservation and the work that it announced count once. Tasks that were running
 * before it was sent cannot be that work, and the slots that they still hold come on top.
 */
export function reservedFloors(
  all: readonly Reservation[] | undefined,
  slotsPerNode: number,
  census: Census | undefined,
  now: number,
): Floor[] {
  const reserved = reservedSlots(all, now);
  if (!reserved) return [];
  const taken = census?.ready.reduce((sum, node) => sum + slotsTakenBefore(node, reserved.since), 0) ?? 0;
  return [
    {
      nodes: Math.ceil((reserved.slots + taken) / slotsPerNode) + (census?.foreign.length ?? 0),
      why: taken > 0 ? `${reserved.why}, beside ${plural(taken, 'slot')} of earlier work` : reserved.why,
    },
  ];
}

export function describeBooking(booking: Booking): string {
  return `${plural(booking.slots, 'slot')} from ${isoTime(startOf(booking))} to ${isoTime(endOf(booking))}`;
}

/** For the journal. */
export function describeReservation(verb: ReservationVerb): string {
  return verb.type === 'reserve'
    ? `asked for reservation ${verb.id}: ${describeBooking(verb.booking)}`
    : `cancelled reservation ${verb.id}`;
}
