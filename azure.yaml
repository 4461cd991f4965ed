name: poolkeeper
requiredVersions:
  # Before this, `azd down` deletes every group that a deployment touched, which includes your Batch accounts'.
  azd: '>= 1.24.1'
infra:
  provider: bicep
services:
  app:
    project: .
    dist: dist/app
    language: js
    host: function
    remoteBuild: false
  watchdog:
    project: .
    dist: dist/watchdog
    language: js
    host: function
    remoteBuild: false
hooks:
  # Stops `azd down` unless the group is seen to hold no Batch account and no vault.
  predown:
    posix:
      shell: sh
      run: npx --no tsx scripts/azd-predown.ts
    windows:
      shell: pwsh
      run: npx --no tsx scripts/azd-predown.ts; exit $LASTEXITCODE
workflows:
  # One service at a time: azd would build both at once, in the same folder.
  up:
    steps:
      - azd: provision
      - azd: deploy watchdog
      - azd: deploy app
