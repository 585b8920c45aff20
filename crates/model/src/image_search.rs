//! Finds the images in an object. Outside a container's `image` that is a judgement by the name of
//! the field and the shape of its value, made so as to leave other text alone.

use unitsmith_yaml::Node;

use crate::{Image, Object};

/// In the custom resources of these groups, an image field always names a container image.
const OPERATORS: &str = "argoproj.io ceph.rook.io clickhouse.altinity.com helm.cattle.io \
    k8s.elastic.co kafka.strimzi.io kubevirt.io minio.min.io monitoring.coreos.com \
    opentelemetry.io operator.cluster.x-k8s.io operator.victoriametrics.com pkg.crossplane.io \
    postgresql.cnpg.io rabbitmq.com tekton.dev upgrade.cattle.io";

type Replace<'a> = dyn FnMut(&str) -> Option<String> + 'a;

impl Object {
    /// Offers each image, also one in an argument or a custom resource, to `replace`. Returns the tree if that changed it.
    pub fn replace_images(&self, replace: &mut Replace) -> Option<Node> {
        let group = &self.id().group;
        let is_operator = |known: &str| {
            group
                .strip_suffix(known)
                .is_some_and(|prefix| prefix.is_empty() || prefix.ends_with('.'))
        };
        let is_custom = group.contains('.') && !self.is_crd();
        let is_known = OPERATORS.split_ascii_whitespace().any(is_operator);
        let mut search = Search { replace, is_custom, is_known };
        (!self.is_crd()).then(|| search.walk("", self.node()))?
    }
}

struct Search<'a, 'b> {
    replace: &'a mut Replace<'b>,
    is_custom: bool,
    is_known: bool,
}

impl Search<'_, '_> {
    /// `node` is the value of the key `parent`, or an item of it.
    fn walk(&mut self, parent: &str, node: &Node) -> Option<Node> {
        let mut changed: Option<Node> = None;
        for (at, item) in node.items().iter().enumerate() {
            // `rgs` is the end of both `args` and names such as `extraArgs`.
            let new = match item.as_str().filter(|_| parent == "command" || parent.ends_with("rgs"))
            {
                Some(text) => {
                    let before = at.checked_sub(1).and_then(|at| node.items()[at].as_str());
                    self.argument(before.unwrap_or_default(), text)
                        .map(|replaced| Node::from(replaced).placed(item.pos()))
                }
                None => self.walk(parent, item),
            };
            if let Some(new) = new {
                changed.get_or_insert_with(|| node.clone()).items_mut()[at] = new;
            }
        }
        for (at, (key, value)) in node.entries().enumerate() {
            let new = match value.as_str() {
                Some(text) if self.is_image(parent, node, key, text) => {
                    (self.replace)(text).map(|replaced| Node::from(replaced).placed(value.pos()))
                }
                _ => self.walk(key, value),
            };
            if let Some(new) = new {
                changed.get_or_insert_with(|| node.clone()).pairs_mut()[at].1 = new;
            }
        }
        changed
    }

    fn is_image(&self, parent: &str, map: &Node, key: &str, text: &str) -> bool {
        let is_image_field =
            matches!(key, "image" | "imageName" | "imageUrl") || key.ends_with("Image");
        match (parent, key) {
            ("containers" | "initContainers" | "ephemeralContainers", "image")
            | ("image", "reference") => !text.is_empty(),
            ("env", "value") => is_named_image(map.str_at(&["name"]).unwrap_or_default(), text),
            _ if self.is_known && (is_image_field || key == "package") => {
                shape(text).is_some_and(|shape| shape.has_path || shape.has_version)
            }
            _ if self.is_custom && is_image_field => {
                shape(text).is_some_and(|shape| shape.has_path && shape.has_version)
            }
            _ => false,
        }
    }

    /// `--flag=IMAGE`, or `IMAGE` after its flag.
    fn argument(&mut self, before: &str, text: &str) -> Option<String> {
        let (flag, start) = match text.split_once('=') {
            Some((flag, _)) => (flag, flag.len() + 1),
            None => (if before.starts_with('-') && !before.contains('=') { before } else { "" }, 0),
        };
        let new =
            is_named_image(flag, &text[start..]).then(|| (self.replace)(&text[start..]))??;
        Some(format!("{}{new}", &text[..start]))
    }
}

/// `text`, as the value of the flag or variable `name`.
fn is_named_image(name: &str, text: &str) -> bool {
    let (Some(shape), name) = (shape(text), name.to_ascii_lowercase()) else { return false };
    let is_part =
        ["registry", "repository", "repo", "prefix"].iter().any(|suffix| name.ends_with(suffix));
    let is_image = name.ends_with("image");
    // `cache:6379` is more often a host and its port, and `static/logo.png` a file.
    let port = text.rsplit(':').next().and_then(|digits| digits.parse::<u16>().ok());
    let is_address = !shape.has_path && port.is_some_and(|port| port >= 80);
    let is_file =
        !shape.has_registry && text.rsplit('/').next().is_some_and(|last| last.contains('.'));
    match shape.has_version {
        true => {
            is_image || !is_part && (shape.has_registry || name.contains("image") && !is_address)
        }
        false => is_image && shape.has_path && !is_file,
    }
}

struct Shape {
    has_registry: bool,
    has_path: bool,
    has_version: bool,
}

/// None for what cannot be an image: a URL, a file's path, a host and its port, a placeholder.
fn shape(text: &str) -> Option<Shape> {
    let Image { name, tag, digest } = Image::parse(text);
    let (first, rest) = name.split_once('/').unwrap_or((name, ""));
    let is_word = |word: &str, marks: &str| {
        word.starts_with(|letter: char| letter.is_ascii_alphanumeric())
            && word.chars().all(|letter| letter.is_ascii_alphanumeric() || marks.contains(letter))
    };
    let has_path = name.contains('/');
    let is_valid = is_word(first, if has_path { "._-:" } else { "_-" })
        && (!has_path || rest.split('/').all(|part| is_word(part, "._-")))
        && !name.contains(|letter: char| letter.is_ascii_uppercase())
        && tag.is_none_or(|tag| is_word(tag, "._-"))
        && digest.is_none_or(|digest| digest.starts_with("sha256:") && is_word(digest, ":"));
    is_valid.then(|| Shape {
        has_registry: has_path && first.contains('.'),
        has_path,
        has_version: tag.is_some() || digest.is_some(),
    })
}

#[cfg(test)]
mod tests {
    use unitsmith_yaml::{Origin, parse};

    use crate::Object;

    fn images(yaml: &str) -> Vec<String> {
        let node = parse(yaml.as_bytes(), &Origin::local("")).unwrap().remove(0);
        Object::new(&node).unwrap().all_images().into()
    }

    #[test]
    fn finds_images_in_arguments_and_variables_and_nothing_else() {
        let pod = "kind: Pod\nspec:\n  containers:\n  - image: nginx\n    args: [--reloader=quay.io/a/b:v1, \
            --helper-image, 'busybox:1.36', --base-image=quay.io/a/base, --image-registry=quay.io/a, \
            --image-dir=/var/a, --image-pull-policy=Always, '--peer=db.example.com:5432', '--url=https://a.io/b:c', \
            '--image-proxy=proxy.local:8080', --label=example.com/team, '--image-cache=cache:6379', \
            --default-image=static/logo.png, '--repo=git.example.com/a/b:main']\n    env:\n    \
            - {name: RELATED_IMAGE_DB, value: 'postgres:16'}\n    - {name: CACHE, value: 'redis:6379'}\n    \
            - {name: IMAGE, value: '$(REGISTRY)/a:1'}";
        let wanted = ["quay.io/a/b:v1", "busybox:1.36", "quay.io/a/base", "postgres:16", "nginx"];
        assert_eq!(images(pod), wanted);
    }

    #[test]
    fn tells_a_custom_resources_container_image_from_a_machines() {
        let known =
            "apiVersion: postgresql.cnpg.io/v1\nkind: Cluster\nspec: {imageName: 'postgres:16'}";
        assert_eq!(images(known), ["postgres:16"]);
        let other = "apiVersion: example.com/v1\nkind: A\nspec: {image: 'ubuntu:22.04', toolImage: 'a/b:1'}";
        assert_eq!(images(other), ["a/b:1"]);
    }
}
