# Copy this to .github/workflows/ in the repository that holds poolkeeper.yaml. See docs/review.md.
name: poolkeeper
on:
  pull_request:
    paths: [poolkeeper.yaml]
  push:
    branches: [main]
    paths: [poolkeeper.yaml]

concurrency: poolkeeper-${{ github.ref }}

jobs:
  config:
    # A fork's pull request gets no secrets.
    if: ${{ !github.event.pull_request.head.repo.fork }}
    runs-on: ubuntu-latest
    permissions: { contents: read, pull-requests: write }
    env:
      POOLKEEPER_URL: ${{ vars.POOLKEEPER_URL }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.POOLKEEPER_REPOSITORY }}
          ref: ${{ vars.POOLKEEPER_REF }}
          path: .poolkeeper
      - uses: actions/setup-node@v4
        with: { node-version: 22 }
      - run: npm ci && npm install -g .
        working-directory: .poolkeeper

      - name: Plan
        if: github.event_name == 'pull_request'
        run: poolkeeper plan poolkeeper.yaml --markdown > plan.md || { cat plan.md; exit 1; }
        env:
          POOLKEEPER_KEY: ${{ secrets.POOLKEEPER_KEY }}
      - name: Comment
        if: github.event_name == 'pull_request'
        run: gh pr comment ${{ github.event.number }} --body-file plan.md --edit-last --create-if-none
        env:
          GH_TOKEN: ${{ github.token }}

      - name: Apply
        if: github.event_name == 'push'
        run: poolkeeper apply poolkeeper.yaml --wait --timeout 2h --message "$(git log -1 --format='%h %s')"
        env:
          POOLKEEPER_KEY: ${{ secrets.POOLKEEPER_KEY }}
