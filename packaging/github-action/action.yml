name: Set up duckdb-shim
description: Put a duckdb on PATH that answers AI coding agents in agent mode, and is the real CLI for everybody else.
inputs:
  duckdb-version:
    description: The version of the official CLI to fetch. Empty uses the runner's own, or else the newest supported.
    default: ""
  prefix:
    description: The commands go in its bin folder. Empty uses the runner's temporary folder.
    default: ""
  settings:
    description: A settings file to put in place, by its path in the workspace. Empty puts none.
    default: ""
runs:
  using: composite
  steps:
    - name: Install duckdb-shim
      shell: bash
      env:
        INPUT_VERSION: ${{ inputs.duckdb-version }}
        INPUT_PREFIX: ${{ inputs.prefix }}
        INPUT_SETTINGS: ${{ inputs.settings }}
      run: >-
        sh "$GITHUB_ACTION_PATH/../../install.sh" --prefix "${INPUT_PREFIX:-$RUNNER_TEMP/duckdb-shim}"
        ${INPUT_VERSION:+--duckdb-version "$INPUT_VERSION"}
        ${INPUT_SETTINGS:+--settings "$INPUT_SETTINGS"}
    - name: Check duckdb-shim
      shell: bash
      run: duckdb-shim doctor
