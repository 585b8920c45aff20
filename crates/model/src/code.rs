//! The kinds of finding, each with the name by which users know it.
//!
//! Waivers and baselines name codes, so a spelling never changes. The list that a code is in
//! decides whether a waiver for it must name an object. The `review` crate has the text for each.

use std::fmt;

macro_rules! codes {
    (release: [$($one:ident = $one_name:literal,)*] upgrade: [$($two:ident = $two_name:literal,)*]
     server: [$($three:ident = $three_name:literal,)*]) => {
        /// The kind of a finding. Its spelling is part of the command line's contract.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Code {
            $(#[doc = concat!("`", $one_name, "`, which is found in one release.")] $one,)*
            $(#[doc = concat!("`", $two_name, "`, which is found by comparing two releases.")] $two,)*
            $(#[doc = concat!("`", $three_name, "`, which only a server can tell.")] $three,)*
        }

        impl Code {
            /// Every code: those of one release, then those of an upgrade, then a server's.
            pub const ALL: &[Code] = &[$(Code::$one,)* $(Code::$two,)* $(Code::$three,)*];

            /// The spelling that reports show and waivers name, such as `empty-output`.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Code::$one => $one_name,)*
                    $(Code::$two => $two_name,)*
                    $(Code::$three => $three_name,)*
                }
            }

            /// It is found by comparing two releases.
            pub fn is_upgrade(self) -> bool {
                matches!(self, $(Code::$two)|*)
            }

            /// It is the answer of an API server or a registry, which only some runs ask.
            pub fn needs_server(self) -> bool {
                matches!(self, $(Code::$three)|*)
            }
        }
    };
}

codes! {
    release: [
        BuildFailed = "build-failed",
        EmptyOutput = "empty-output",
        DuplicateKey = "duplicate-key",
        DuplicateObject = "duplicate-object",
        UnmatchedPatch = "unmatched-patch",
        UnmatchedImage = "unmatched-image",
        PatchEntryDropped = "patch-entry-dropped",
        DanglingReference = "dangling-reference",
        UnresolvedVariable = "unresolved-variable",
        SubstitutionRetyped = "substitution-retyped",
        EmptyValue = "empty-value",
        MissingDependency = "missing-dependency",
        DependencyCycle = "dependency-cycle",
        VersionRequirement = "version-requirement",
        FloatingImage = "floating-image",
        PlaintextSecret = "plaintext-secret",
        SchemaViolation = "schema-violation",
        RemovedApi = "removed-api",
        NondeterministicRender = "nondeterministic-render",
        ChartHook = "chart-hook",
        ChartLookup = "chart-lookup",
        InvalidCaBundle = "invalid-ca-bundle",
        UnknownValue = "unknown-value",
        UnusedWaiver = "unused-waiver",
        UnusedValue = "unused-value",
        IgnoredFile = "ignored-file",
        ProviderContract = "provider-contract",
        VersionSkew = "version-skew",
        WebhookRefusal = "webhook-refusal",
    ]
    upgrade: [
        OutputShrunk = "output-shrunk",
        ImmutableField = "immutable-field",
        SelectorGap = "selector-gap",
        CrdVersionRemoved = "crd-version-removed",
        CrdBreakingChange = "crd-breaking-change",
        CrdDefaultAdded = "crd-default-added",
        DestructivePrune = "destructive-prune",
        OwnershipMoved = "ownership-moved",
        NewWorkload = "new-workload",
        RbacWidened = "rbac-widened",
        VersionDowngrade = "version-downgrade",
        NodeRollout = "node-rollout",
        MachinesRemoved = "machines-removed",
        VersionSkipped = "version-skipped",
        KnownBreakingChange = "known-breaking-change",
        ReleaseNotes = "release-notes",
        MissingPort = "missing-port",
        MissingKey = "missing-key",
        RemovedFlag = "removed-flag",
        LimitLowered = "limit-lowered",
        PodSecurity = "pod-security",
        NodeLabelRemoved = "node-label-removed",
        RolloutDeadlock = "rollout-deadlock",
        DrainBlocked = "drain-blocked",
        DataVersionJump = "data-version-jump",
        VolumeOwnerChanged = "volume-owner-changed",
        RbacNarrowed = "rbac-narrowed",
        OrphanedObjects = "orphaned-objects",
        ApplierForbidden = "applier-forbidden",
        ObjectTooLarge = "object-too-large",
        ContainerConfined = "container-confined",
        DataUnmounted = "data-unmounted",
        HookTooEarly = "hook-too-early",
        PortConflict = "port-conflict",
        SecretRegenerated = "secret-regenerated",
        TrafficCut = "traffic-cut",
        WebhookDeadlock = "webhook-deadlock",
        WorkloadRemoved = "workload-removed",
        MigrationUndone = "migration-undone",
        StaleOverride = "stale-override",
        StillReferenced = "still-referenced",
        CrdNotUpgraded = "crd-not-upgraded",
        UpgradeRenderFailed = "upgrade-render-failed",
    ]
    server: [
        ServerRejected = "server-rejected",
        CrdNotEstablished = "crd-not-established",
        ImageNotFound = "image-not-found",
    ]
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}
