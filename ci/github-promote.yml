# A promotion, started by hand. Copy this file to .github/workflows/.
# It opens a pull request, which is reviewed as any other. docs/ci.md lists the variables to set.
name: unitsmith promote
on:
  workflow_dispatch:
    inputs:
      from: {description: The overlay that has the versions, default: staging, required: true}
      to: {description: The overlay that gets them, default: production, required: true}
permissions:
  contents: read
env:
  UNITSMITH_URL: ${{ vars.UNITSMITH_URL }}
  UNITSMITH_ALLOWED_SOURCES: ${{ vars.UNITSMITH_ALLOWED_SOURCES }}
  UNITSMITH_CREDENTIALS: ${{ secrets.SOURCE_CREDENTIALS }}
  PROMOTE_FROM: ${{ inputs.from }}
  PROMOTE_TO: ${{ inputs.to }}
jobs:
  promote:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with: {fetch-depth: 0, persist-credentials: false}
      - name: Install unitsmith
        run: curl -fsSL "$UNITSMITH_URL" | sudo tar -xz -C /usr/local/bin unitsmith
      - run: git config user.name "$GITHUB_ACTOR" && git config user.email "$GITHUB_ACTOR@users.noreply.github.com"
      - run: unitsmith promote "$PROMOTE_FROM" "$PROMOTE_TO" --commit --force
      # A pull request that the workflow's own token opens would start no review.
      - name: Open a pull request
        env:
          GH_TOKEN: ${{ secrets.UNITSMITH_PUSH_TOKEN }}
        run: |
          [ "$(git rev-parse HEAD)" != "$GITHUB_SHA" ] || exit 0
          gh auth setup-git
          git switch -c "promote-$GITHUB_RUN_ID"
          git push -u origin HEAD
          gh pr create --fill --base "$GITHUB_REF_NAME"
