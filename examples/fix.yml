# Copy to .github/workflows/. Set the variables GREENROOM_SOURCE (a URL such as git+https://HOST/greenroom.git),
# GREENROOM_BASE_URL and GREENROOM_MODEL, and the secret GREENROOM_API_KEY.
name: Fix with Greenroom
on:
  workflow_dispatch:
    inputs:
      task: { description: What to do, default: Make the tests pass. }
permissions: { contents: read }
jobs:
  fix:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with: { persist-credentials: false }
      - uses: actions/setup-python@v5
        with: { python-version: "3.12" }
      - name: Install the sandbox, and let it make namespaces, which Ubuntu 24.04 forbids
        run: |
          sudo apt-get update && sudo apt-get install -y bubblewrap
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - name: Install Greenroom without the local engine, and your project, since its tests will have no network
        env: { SOURCE: "${{ vars.GREENROOM_SOURCE }}" }
        run: pipx install "$SOURCE#subdirectory=slim" && pip install pytest -e .
      - name: Fix
        env:
          TASK: ${{ inputs.task }}
          GREENROOM_BASE_URL: ${{ vars.GREENROOM_BASE_URL }}
          GREENROOM_MODEL: ${{ vars.GREENROOM_MODEL }}
          GREENROOM_API_KEY: ${{ secrets.GREENROOM_API_KEY }}
        run: greenroom run --project . --require-verified --json -- "$TASK" > "$RUNNER_TEMP/result.json"
      - name: Export the patch, verified or not
        if: always()
        run: |
          chat=$(python -c 'import json, sys; print(json.load(sys.stdin)["id"])' < "$RUNNER_TEMP/result.json")
          greenroom export "$chat" --format patch > "$RUNNER_TEMP/changes.patch"
      - uses: actions/upload-artifact@v4
        if: always()
        with: { name: patch, path: "${{ runner.temp }}/changes.patch" }
