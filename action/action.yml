name: idpbuilder
description: Validate a GitOps change, show what it does, rehearse its upgrade, and say so in one comment.

inputs:
  args:
    description: Flags for every command, such as --repo . --core-only. Quotes work as in a shell, and nothing is expanded.
    default: ""
  commands:
    description: Which of validate, diff and test to run.
    default: validate diff test
  validate-args:
    description: More flags for validate, such as --strict.
    default: ""
  diff-args:
    description: More flags for diff, such as --fail-on-danger.
    default: ""
  test-args:
    description: More flags for test, such as --timeout 15m.
    default: ""
  base:
    description: The revision to compare with and to upgrade from. In a pull request, the default is its merge base.
    default: ""
  working-directory:
    description: Where the commands run.
    default: .
  version:
    description: The tag of the release to install, or latest, or installed for the idpbuilder on the PATH.
    default: latest
  sha256:
    description: The sum that the release's archive must have. The default is the one in the release's checksums.txt.
    default: ""
  releases-url:
    description: Where releases are, for a mirror with GitHub's layout.
    default: https://github.com/idpbuilder/idpbuilder/releases
  comment:
    description: The name of the comment to keep up to date, which each use in one pull request needs its own of. Empty for none.
    default: idpbuilder
  token:
    description: A token that may write to pull requests. Only the comment's step gets it.
    default: ${{ github.token }}

outputs:
  reports:
    description: The directory with comment.md, diff.html, diff.json, junit.xml and, after a failed test, bundle.
    value: ${{ steps.check.outputs.reports }}
  changed:
    description: Whether diff has found a change, as true or false.
    value: ${{ steps.check.outputs.changed }}
  dangers:
    description: How many dangers diff has found.
    value: ${{ steps.check.outputs.dangers }}

# Inputs reach the scripts through the environment, so that none can become part of a command.
runs:
  using: composite
  steps:
    - name: Install idpbuilder
      if: inputs.version != 'installed'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/install.sh"
      env:
        INPUT_VERSION: ${{ inputs.version }}
        INPUT_SHA256: ${{ inputs.sha256 }}
        INPUT_RELEASES_URL: ${{ inputs.releases-url }}
    - name: Check the change
      id: check
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/check.sh"
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_COMMANDS: ${{ inputs.commands }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_VALIDATE_ARGS: ${{ inputs.validate-args }}
        INPUT_DIFF_ARGS: ${{ inputs.diff-args }}
        INPUT_TEST_ARGS: ${{ inputs.test-args }}
        INPUT_BASE: ${{ inputs.base }}
        HEAD_SHA: ${{ github.event.pull_request.head.sha || github.sha }}
    - name: Comment on the pull request
      if: ${{ !cancelled() && steps.check.outputs.reports && inputs.comment && github.event.pull_request.number }}
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/comment.sh"
      env:
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_TOKEN: ${{ inputs.token }}
        REPORTS: ${{ steps.check.outputs.reports }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
