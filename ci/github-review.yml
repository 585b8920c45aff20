# unitsmith on each pull request. Copy this file to .github/workflows/.
# docs/ci.md lists the variables to set.
name: unitsmith review
on: pull_request
permissions:
  contents: read
concurrency:
  group: unitsmith-${{ github.ref }}
  cancel-in-progress: true
env:
  UNITSMITH_URL: ${{ vars.UNITSMITH_URL }}
  UNITSMITH_ALLOWED_SOURCES: ${{ vars.UNITSMITH_ALLOWED_SOURCES }}
  UNITSMITH_CREDENTIALS: ${{ secrets.SOURCE_CREDENTIALS }}
jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2] # extend this for a large fleet
    env:
      INDEX: ${{ matrix.shard }}
      COUNT: ${{ strategy.job-total }}
    steps:
      - uses: actions/checkout@v4
        with: {fetch-depth: 2, persist-credentials: false}
      - uses: actions/cache@v4
        with:
          path: ~/.cache/unitsmith
          key: unitsmith-${{ matrix.shard }}-${{ github.sha }}
          restore-keys: unitsmith-${{ matrix.shard }}-
      - name: Install unitsmith
        run: curl -fsSL "$UNITSMITH_URL" | sudo tar -xz -C /usr/local/bin unitsmith
      - run: unitsmith check @. --shard "$INDEX/$COUNT"
      - if: ${{ !cancelled() }}
        run: unitsmith snapshot --check --shard "$INDEX/$COUNT"
      # The checkout is the pull request merged into its base, which is the first parent.
      - if: ${{ !cancelled() }}
        run: unitsmith diff @HEAD^ @. --as-upgrade --verify-images --shard "$INDEX/$COUNT" --report "part=parts/$INDEX.json"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: part-${{ matrix.shard }}
          path: parts
      - run: unitsmith cache prune --days 14
  review:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write
    outputs:
      verdict: ${{ steps.verdict.outputs.word }}
    steps:
      - uses: actions/download-artifact@v4
        with: {pattern: part-*, path: parts, merge-multiple: true}
      - name: Install unitsmith
        run: curl -fsSL "$UNITSMITH_URL" | sudo tar -xz -C /usr/local/bin unitsmith
      - run: unitsmith merge parts/*.json --report markdown=review.md --report html=review.html --report verdict=verdict.txt
      - id: verdict
        if: ${{ !cancelled() }}
        run: echo "word=$(cat verdict.txt)" >>"$GITHUB_OUTPUT"
      # The token of a fork's pull request may not comment.
      - if: ${{ !cancelled() && github.event.pull_request.head.repo.full_name == github.repository }}
        run: unitsmith comment review.md
        env:
          GITHUB_TOKEN: ${{ github.token }}
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with: {name: review, path: review.html}
  # Labels the pull request. One that is routine, and from the user UNITSMITH_AUTO_MERGE, merges once
  # its required checks have passed. Make this job one of those, as it also withdraws that.
  verdict:
    needs: [shard, review]
    if: ${{ !cancelled() && github.event.pull_request.head.repo.full_name == github.repository }}
    runs-on: ubuntu-latest
    permissions:
      contents: write
      pull-requests: write
    env:
      GH_TOKEN: ${{ github.token }}
      GH_REPO: ${{ github.repository }}
      NUMBER: ${{ github.event.pull_request.number }}
      VERDICT: ${{ needs.shard.result == 'success' && needs.review.outputs.verdict || 'blocked' }}
    steps:
      - name: Label
        run: |
          for other in routine review blocked; do
            [ "$other" = "$VERDICT" ] || gh api -X DELETE "repos/$GH_REPO/issues/$NUMBER/labels/unitsmith:$other" --silent || true
          done
          gh api "repos/$GH_REPO/issues/$NUMBER/labels" -f "labels[]=unitsmith:$VERDICT" --silent
      - name: Merge, or withdraw that
        if: ${{ !cancelled() && github.event.pull_request.user.login == vars.UNITSMITH_AUTO_MERGE }}
        env:
          HEAD: ${{ github.event.pull_request.head.sha }}
          PUSHER: ${{ github.actor }}
          BOT: ${{ vars.UNITSMITH_AUTO_MERGE }}
        run: |
          if [ "$VERDICT" = routine ] && [ "$PUSHER" = "$BOT" ]; then
            gh pr merge "$NUMBER" --auto --squash --match-head-commit "$HEAD"
          elif [ "$(gh pr view "$NUMBER" --json autoMergeRequest --jq '.autoMergeRequest != null')" = true ]; then
            gh pr merge "$NUMBER" --disable-auto
          fi
