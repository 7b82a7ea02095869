name: layoutinspect
description: Fail a build that grows a class or breaks its padding. Run it after the step that compiles.

inputs:
  working-directory:
    description: The folder of layoutinspect.toml.
    default: .
  arguments:
    description: More for `layoutinspect check`, such as paths or --config, one word to a line. No shell reads them.
    default: ""
  python:
    description: Python 3.11 or later. It installs layoutinspect, as of this action's commit, outside the checkout.
    default: python3

runs:
  using: composite
  steps:
    - name: Install layoutinspect
      shell: bash
      env:
        PYTHON: ${{ inputs.python }}
      run: |
        "$PYTHON" -I -m venv "$RUNNER_TEMP/layoutinspect"
        programs=$RUNNER_TEMP/layoutinspect/bin
        [ -d "$programs" ] || programs=$RUNNER_TEMP/layoutinspect/Scripts
        "$programs/python" -I -m pip install --quiet "$GITHUB_ACTION_PATH"

    - name: Check the layouts
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        ARGUMENTS: ${{ inputs.arguments }}
      run: |
        programs=$RUNNER_TEMP/layoutinspect/bin
        [ -d "$programs" ] || programs=$RUNNER_TEMP/layoutinspect/Scripts
        words=(check --format github --summary "$GITHUB_STEP_SUMMARY")
        while IFS= read -r word; do
          if [ -n "$word" ]; then words+=("$word"); fi
        done <<<"$ARGUMENTS"
        "$programs/layoutinspect" "${words[@]}"
