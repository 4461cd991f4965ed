// Unsaved formulas, by pool, so that a look at another page does not lose one.

interface Draft {
  text: string;
  /** The stored formula that it began from. Saving is refused once that is no longer the one in force. */
  replaces?: string;
}

export const drafts = new Map<string, Draft>();

// They last only as long as the page, so leaving it asks first.
addEventListener('beforeunload', (event) => {
  if (drafts.size > 0) event.preventDefault();
});
