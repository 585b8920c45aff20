//! The texts of the findings that have no rule here, since they come up while a release is
//! planned or rendered, while its waivers are applied, or on an API server.

use unitsmith_model::Code;

use super::rule::Explanation;

pub(super) const TEXTS: &[Explanation] = &[
    Explanation {
        code: Code::BuildFailed,
        summary: "A file, a source or a chart could not be read or rendered.",
        reason: "The unit's objects are unknown. Nothing is written for the release, and a diff \
            shows none of the unit's objects as added or deleted. It cannot be waived.",
        fix: "Correct the file and line that the message names. With exit code 2 the files may be \
            fine, and a tool or the network is missing. In JSON, an error of usage has this code too.",
    },
    Explanation {
        code: Code::EmptyOutput,
        summary: "A unit renders no object.",
        reason: "Flux takes an empty build as the wish to delete all that the Kustomization owns, \
            and reports success.",
        fix: "Look for an empty `resources` list, or a chart whose values switch everything off. \
            To remove a unit, set `enabled: false` in the overlay.",
    },
    Explanation {
        code: Code::DuplicateKey,
        summary: "A map has the same key twice.",
        reason: "In a kustomization the last one wins without a word, so a first `resources` list \
            is lost and its objects are pruned. In a manifest the build fails. In what a chart prints \
            it is a warning, and the last one wins, as it does for Helm.",
        fix: "Merge the two entries into one.",
    },
    Explanation {
        code: Code::UnmatchedPatch,
        summary: "A patch's target selects no object.",
        reason: "kustomize skips such a patch silently. After upstream renames an object, the \
            setting that the patch made is gone. In an upstream file, which you cannot edit, it is \
            a note.",
        fix: "Point `target` at the object's present kind and name, or delete the patch.",
    },
    Explanation {
        code: Code::UnmatchedImage,
        summary: "An `images` entry matches no container.",
        reason: "kustomize skips such an entry silently, and upstream's image runs in place of \
            yours. Often `name` holds a tag, which stops matching at the next bump.",
        fix: "Set `name` to the image's name without a tag, or delete the entry.",
    },
    Explanation {
        code: Code::PatchEntryDropped,
        summary: "A list entry of a merge patch is not in the result.",
        reason: "Lists merge by key. Two entries with one key, such as a TCP and a UDP port with \
            the same number, become one, and the other is lost.",
        fix: "State every part of the key, such as `protocol`, on both entries, or add the entry \
            with a JSON patch.",
    },
    Explanation {
        code: Code::DanglingReference,
        summary: "A reference to a generated ConfigMap or Secret did not get its hashed name.",
        reason: "kustomize follows a name only within one namespace. The pod then asks for an \
            object that does not exist, and never starts.",
        fix: "Give the generator and the workload the same namespace.",
    },
    Explanation {
        code: Code::SubstitutionRetyped,
        summary: "Substitution turns a string into a number, a boolean or a structure.",
        reason: "It runs on YAML text, so `${PORT}` becomes the number 8080. The API server refuses \
            that where it wants a string, as in an environment variable or a label. Under \
            `postBuild`, a value with ` #` in it loses the rest as a comment, which is a warning. \
            One variable gives one finding, however many fields of the unit it reaches.",
        fix: "Put quotes inside the variable's value, or set the field with a patch.",
    },
    Explanation {
        code: Code::DependencyCycle,
        summary: "Units depend on each other in a circle.",
        reason: "Each waits for the next to be ready, so Flux applies none of them.",
        fix: "Remove one `dependsOn` entry, or move what both units need into a third.",
    },
    Explanation {
        code: Code::VersionRequirement,
        summary: "A unit's `requires` is not met by the version of another unit.",
        reason: "The two versions are known not to work together. With `level: advice` it is a \
            warning.",
        fix: "Use `unitsmith bump`, which moves coupled units together, or change the overlay's pin.",
    },
    Explanation {
        code: Code::NondeterministicRender,
        summary: "A chart gives different output for the same input.",
        reason: "A random value, a generated certificate or a time \
            makes every build a change, which restarts pods or replaces passwords. It is an error in \
            a unit, whose artifact would hold the value. A diff masks the words that vary.",
        fix: "Set the value that the chart would generate, point the chart at an existing Secret, \
            or let Flux install the chart with `delivery: helmRelease`.",
    },
    Explanation {
        code: Code::ChartHook,
        summary: "A chart has a Helm hook.",
        reason: "A rendered chart is applied without Helm, so nothing runs a hook at its moment or \
            deletes it afterwards.",
        fix: "Use `delivery: helmRelease`, switch the hook off in the chart's values, or give its Job a unit of its own, ordered \
            with `dependsOn`.",
    },
    Explanation {
        code: Code::ChartLookup,
        summary: "A chart that is flattened to objects asks the cluster with `lookup`.",
        reason: "It is rendered without a cluster, so `lookup` finds nothing, and the objects are \
            always those of a first install. A chart most often does this to keep a password.",
        fix: "Give the chart as values what it would look up, or let Flux install it with \
            `delivery: helmRelease`.",
    },
    Explanation {
        code: Code::IgnoredFile,
        summary: "A manifest, a kustomization or a folder of them in a unit's folder is left out.",
        reason: "A unit with `kustomize` or `chart` does not read its folder's kustomization, a chart \
            alone takes no other manifests, a kustomization only those that it lists, and a plain folder gives only its `.yaml` and `.yml` files.",
        fix: "List the file under `kustomize.resources`, or remove it.",
    },
    Explanation {
        code: Code::UnusedWaiver,
        summary: "An `allow` entry covers no finding.",
        reason: "Either it is misspelt, or its finding is gone and it would hide the next one. A \
            waiver for an upgrade finding is judged only in the diff that adds it and against \
            `upgradesFrom`, and gives a note. One that would let a claim or other data go is a \
            warning in the diff that adds that object again.",
        fix: "Remove it, or move it from the unit to the overlay that needs it.",
    },
    Explanation {
        code: Code::ServerRejected,
        summary: "A real API server refuses an object.",
        reason: "`rehearse` and `drift` report this, in the server's own words. Flux would apply \
            nothing more of the unit, and each unit that depends on it would wait. In the older side \
            of a rehearsal it is a warning, since the upgrade may be the repair.",
        fix: "Correct the field that the server names. If it is immutable, keep its old value, or \
            let Flux recreate the object with `kustomize.toolkit.fluxcd.io/force: enabled`.",
    },
    Explanation {
        code: Code::CrdNotEstablished,
        summary: "A real API server stores a CRD, but does not serve it.",
        reason: "`rehearse` reports this. Flux waits for the CRD until its timeout, and none of its \
            objects can be applied. The usual reasons are a placeholder `caBundle`, and a name \
            that another CRD has.",
        fix: "Remove the placeholder with a patch, or change the name.",
    },
    Explanation {
        code: Code::ImageNotFound,
        summary: "A registry does not have an image that the release newly needs.",
        reason: "`--verify-images` reports this. A release is often tagged before its images are pushed, \
            and a mirror may lag. Its pods would wait for ever. It is an error for a container's image, \
            and a warning for one that an argument or a custom resource names.",
        fix: "Correct the tag, wait until it is pushed, or copy the image to your mirror.",
    },
];
