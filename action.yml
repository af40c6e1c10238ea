name: Pulumi on minikube
description: Runs a Pulumi program that declares a minikube cluster, and gives its kubeconfig and outputs.
inputs:
  command:
    description: "`up`, or `destroy` in a last step with `if: always()`."
    default: up
  work-dir:
    description: The project's folder.
    default: .
  stack:
    description: The stack's name. It is made if need be.
    default: ci
  snapshot:
    description: >-
      The path of a Snapshot's file to cache, from the project's folder. The file holds the cluster's Secrets,
      and anyone who can open a pull request can read the cache, so give `snapshot-passphrase` too.
  snapshot-passphrase:
    description: >-
      It becomes the stack's secret setting `snapshotPassphrase`, for the program to encrypt the snapshot with.
      The action then fails rather than cache a file that is not encrypted.
  cache-key:
    description: Needed with `snapshot`. Text that changes when the cached snapshot is out of date, such as a hash of the program.
outputs:
  kubeconfig:
    description: The path of a kubeconfig with the cluster's context. Later steps also have it as KUBECONFIG.
    value: ${{ steps.run.outputs.kubeconfig }}
  outputs:
    description: The stack's outputs in JSON, with "[secret]" for each secret.
    value: ${{ steps.run.outputs.outputs }}
runs:
  using: composite
  # Each cache is saved by a step of its own, since actions/cache would save it only if the whole job succeeds.
  steps:
    - if: inputs.command == 'up'
      uses: pulumi/actions@v7
    - if: inputs.command == 'up'
      id: plugin
      run: '"$GITHUB_ACTION_PATH/scripts/action" identify'
      shell: bash

    - if: inputs.command == 'up'
      id: plugin-cache
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/pulumi-minikube/plugin
        key: minikube-plugin-${{ runner.os }}-${{ runner.arch }}-${{ steps.plugin.outputs.source }}
    - if: inputs.command == 'up'
      id: install
      run: '"$GITHUB_ACTION_PATH/scripts/action" install'
      shell: bash
      env:
        ACTION_REF: ${{ github.action_ref }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
        GITHUB_TOKEN: ${{ github.token }}
    - if: steps.install.outputs.built == 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/pulumi-minikube/plugin
        key: ${{ steps.plugin-cache.outputs.cache-primary-key }}

    - if: inputs.command == 'up'
      id: downloads-cache
      uses: actions/cache/restore@v5
      with:
        path: ~/.minikube/cache
        key: minikube-downloads-${{ runner.arch }}-${{ steps.plugin.outputs.version }}-${{ inputs.cache-key }}
        restore-keys: minikube-downloads-${{ runner.arch }}-${{ steps.plugin.outputs.version }}-
    - if: inputs.command == 'up' && inputs.snapshot != ''
      id: snapshot-cache
      uses: actions/cache/restore@v5
      with:
        path: ${{ inputs.work-dir == '.' && inputs.snapshot || format('{0}/{1}', inputs.work-dir, inputs.snapshot) }}
        key: minikube-snapshot-${{ runner.arch }}-${{ steps.plugin.outputs.version }}-${{ inputs.stack }}-${{ inputs.snapshot-passphrase != '' && 'encrypted' || 'plain' }}-${{ inputs.cache-key }}
    - id: run
      run: '"$GITHUB_ACTION_PATH/scripts/action" "$INPUT_COMMAND"'
      shell: bash
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_WORK_DIR: ${{ inputs.work-dir }}
        INPUT_STACK: ${{ inputs.stack }}
        INPUT_SNAPSHOT: ${{ inputs.snapshot }}
        INPUT_SNAPSHOT_PASSPHRASE: ${{ inputs.snapshot-passphrase }}
        INPUT_CACHE_KEY: ${{ inputs.cache-key }}
        JOB_STATUS: ${{ job.status }}
    # A cache can't be changed once it is saved, so these two are not saved after a failed `up`.
    - if: inputs.command == 'up' && steps.downloads-cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ~/.minikube/cache
        key: ${{ steps.downloads-cache.outputs.cache-primary-key }}
    - if: inputs.command == 'up' && inputs.snapshot != '' && steps.snapshot-cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ inputs.work-dir == '.' && inputs.snapshot || format('{0}/{1}', inputs.work-dir, inputs.snapshot) }}
        key: ${{ steps.snapshot-cache.outputs.cache-primary-key }}

    - if: always() && steps.run.outputs.logs != ''
      uses: actions/upload-artifact@v7
      with:
        name: minikube-logs-${{ github.job }}-${{ strategy.job-index }}-${{ steps.run.outputs.artifact-suffix }}
        path: ${{ steps.run.outputs.logs }}
        overwrite: true
