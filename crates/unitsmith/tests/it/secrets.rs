//! Plants secrets in random places and encodings, and looks for them in all that is reported.

use base64::prelude::{BASE64_STANDARD, Engine};
use unitsmith_testkit::{Registry, Rng, seeds};

use crate::flux_cluster::FluxCluster;
use crate::sandbox::Sandbox;

const FORMATS: [&str; 6] = ["text --full", "markdown", "json", "html", "sarif", "gitlab"];

/// How a Secret holds the value `@`.
const HOLDERS: [&str; 5] = [
    "'@'",
    r#""@\n""#,
    "'amqp://till:@@queue:5672'",
    r#""mode: live\nlogin:\n  phrase: @\n""#,
    r#""USER=till\nPHRASE=@\n""#,
];

/// Where else the value `@` turns up. Some of these are findings that quote it.
const CARRIERS: [&str; 8] = [
    "{apiVersion: v1, kind: ConfigMap, metadata: {name: plain, namespace: default}, data: {motto: '@'}}",
    "{apiVersion: v1, kind: ConfigMap, metadata: {name: file, namespace: default}, data: {a.conf: \"one\\nsay @ now\\n\"}}",
    "{apiVersion: v1, kind: ConfigMap, metadata: {name: nested, namespace: default}, data: {a.json: '{\"a\": [\"@\"]}'}}",
    "{apiVersion: v1, kind: ConfigMap, metadata: {name: keyed, namespace: default}, data: {'@': a}}",
    "{apiVersion: v1, kind: ServiceAccount, metadata: {name: noted, namespace: default, annotations: {note: '@'}}}",
    "{apiVersion: v1, kind: Service, metadata: {name: typed, namespace: default}, spec: {type: '@', ports: [{port: '@'}]}}",
    "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: default}, \
      spec: {storageClassName: '@', accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}",
    "{apiVersion: v1, kind: Pod, metadata: {name: till, namespace: default}, \
      spec: {containers: [{name: a, image: 'example.com/@:latest', args: ['--say=@'], env: [{name: MOTTO, value: '@'}]}]}}",
];

const CHART: &str = "{{ if .Values.refuse }}{{ fail (printf \"no good: %s\" .Values.motto) }}{{ end }}\n\
    apiVersion: v1\nkind: ConfigMap\nmetadata: {name: chart}\ndata: {motto: {{ .Values.motto | <quote|b64enc|upper> }} }\n";

/// A secret, and the spellings that must not be shown.
struct Secret(String);

impl Secret {
    fn new(rng: &mut Rng) -> Self {
        let word = rng.fill("<plum|fig|sloe><-|.|><otter|heron><-|>");
        Self(format!("{word}{}", 10_000 + rng.below(90_000)))
    }

    fn spellings(&self) -> [String; 5] {
        let encoded = |text: &str| BASE64_STANDARD.encode(text);
        let inside = encoded(&format!("till:{}", self.0));
        [self.0.clone(), self.0.to_uppercase(), encoded(&self.0), inside, hex::encode(&self.0)]
    }

    /// Writes the workspace's overlay `side`, and the same objects as a Flux repository.
    fn plant(&self, sandbox: &Sandbox, side: &str, rng: &mut Rng) {
        let held = rng.pick(&HOLDERS).replacen('@', &self.0, 1);
        let secret = format!(
            "{{apiVersion: v1, kind: Secret, metadata: {{name: key, namespace: default}}, stringData: {{a: {held}}}}}\n"
        );
        let spellings = self.spellings();
        let carriers: String = (CARRIERS.iter())
            .map(|carrier| format!("---\n{}\n", carrier.replace('@', &spellings[rng.below(5)])))
            .collect();
        let write = |path: &str, text: &str| sandbox.write(&format!("{side}/{path}"), text);
        write("unitsmith.yaml", "format: 1");
        write("overlays/prod/overlay.yaml", "units: {key: {}, shop: {}, chart: {}}");
        write("units/key/unit.yaml", "{}");
        write("units/key/all.yaml", &secret);
        write("units/shop/unit.yaml", "dependsOn: [key]");
        write("units/shop/all.yaml", &carriers);
        let values = format!("{{motto: {}, refuse: {}}}", self.0, rng.one_in(4));
        write("units/chart/unit.yaml", &format!("chart: {{path: chart, values: {values}}}"));
        write("units/chart/chart/Chart.yaml", "{apiVersion: v2, name: app, version: 1.0.0}");
        write(
            "units/chart/chart/templates/a.yaml",
            &rng.fill(&CHART.replace("| <", "¦ <")).replace('¦', "|"),
        );
        let release = format!(
            "---\n{{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {{name: chart, namespace: flux-system}}, \
             spec: {{values: {values}, chart: {{spec: {{chart: units/chart/chart, sourceRef: {{kind: GitRepository, name: flux-system}}}}}}}}}}\n"
        );
        write("cluster/all.yaml", &(secret + &carriers + &release));
    }

    fn assert_absent(&self, text: &str, place: &str) {
        for spelling in self.spellings() {
            let at = text.find(spelling.trim_end_matches('='));
            let around = |at: usize| {
                &text[text.floor_char_boundary(at.saturating_sub(200))
                    ..text.floor_char_boundary(at + 40)]
            };
            assert!(at.is_none(), "{place} shows {spelling}:\n{}", around(at.unwrap()));
        }
    }
}

fn assert_hidden(sandbox: &Sandbox, secrets: &[&Secret], commands: &[String], seed: u64) {
    for command in commands {
        let run = sandbox.run(command);
        assert!(run.code < 2, "seed {seed}: {command}: {run}");
        let place = format!("seed {seed}: `{command}`");
        secrets.iter().for_each(|secret| secret.assert_absent(&run.to_string(), &place));
    }
}

fn in_each_format(commands: &[&str]) -> Vec<String> {
    let formats = |command| FORMATS.map(|format| format!("{command} --format {format}"));
    commands.iter().flat_map(formats).collect()
}

#[test]
fn no_report_shows_a_planted_secret() {
    for seed in seeds(6) {
        let sandbox = Sandbox::new([]).with_tool("git");
        let Some(sandbox) = sandbox else { return };
        let rng = &mut Rng::new(seed);
        let [old, new] = [(); 2].map(|()| Secret::new(rng));
        old.plant(&sandbox, "ws", rng);
        sandbox.copy(&sandbox.path("ws"), "old");
        sandbox.shell("cd ws; git init -q; git add .; git -c user.name=a -c user.email=a@example.com commit -qm old").ok();
        new.plant(&sandbox, "ws", rng);
        let diffs = [
            "-C ws diff @HEAD @.",
            "diff old ws --flux cluster",
            "-C ws diff @HEAD prod --per-commit",
        ];
        assert_hidden(&sandbox, &[&old, &new], &in_each_format(&diffs), seed);
        assert!(sandbox.run(diffs[1]).stdout.contains("(hidden)"));

        let checks = in_each_format(&["-C ws check", "check ws --flux cluster"]);
        let others = [
            "-C ws build",
            "-C ws build --format json",
            "-C ws lock",
            "-C ws snapshot --check",
            "-C ws snapshot",
            "-C ws graph prod",
            "-C ws blame prod Pod/till",
            "-C ws blame prod Secret/key --format json",
            "blame ws ConfigMap/file --flux cluster",
            "flux build ws --flux cluster --format json",
        ];
        let checks = checks.iter().map(|command| command.replace(" --full", ""));
        assert_hidden(
            &sandbox,
            &[&new],
            &Vec::from_iter(checks.chain(others.map(String::from))),
            seed,
        );
        let snapshot = std::fs::read_to_string(sandbox.path("ws/snapshots/prod.yaml"));
        new.assert_absent(&snapshot.unwrap_or_default(), "the snapshot");
    }
}

#[test]
fn a_server_s_answers_show_no_planted_secret() {
    let sandbox =
        Sandbox::new([]).with_tool("etcd").and_then(|sandbox| sandbox.with_tool("kube-apiserver"));
    let Some(cluster) = sandbox.and_then(FluxCluster::start) else {
        return;
    };
    let (sandbox, rng) = (&cluster.sandbox, &mut Rng::new(1));
    let [old, new] = [(); 2].map(|()| Secret::new(rng));
    for (secret, side) in [(&old, "old"), (&new, "new")] {
        secret.plant(sandbox, side, rng);
        let read = |unit| sandbox.read(&format!("{side}/units/{unit}/all.yaml"));
        sandbox.write(&format!("{side}.yaml"), read("key") + &read("shop"));
    }
    // The server refuses some of them.
    let apply = ["apply", "--server-side", "--field-manager=kustomize-controller", "--filename=-"];
    assert!(cluster.server.kubectl(&apply, &sandbox.read("old.yaml")).is_err());
    let mut commands = in_each_format(&["drift new.yaml"]);
    let reports = FORMATS[1..].iter().map(|format| format!(" --report {format}=reports/{format}"));
    commands.push(format!("rehearse old.yaml new.yaml{}", String::from_iter(reports)));
    assert_hidden(sandbox, &[&old, &new], &commands, 1);
    for format in &FORMATS[1..] {
        let report = sandbox.read(&format!("reports/{format}"));
        assert!(report.contains("server-rejected"));
        [&old, &new].iter().for_each(|secret| secret.assert_absent(&report, format));
    }
}

#[test]
fn what_flows_into_a_secret_is_hidden_and_its_plain_settings_are_not() {
    let objects = "{apiVersion: v1, kind: Secret, metadata: {name: key}, stringData: {a: 'acme-${WORD}', \
        REGISTRY: registry.example.com, DB_NAME: orders, file: \"image: grafana/grafana:10.4.1\\nalert: InfoInhibitor\"}}\n---\n\
        {apiVersion: v1, kind: ConfigMap, metadata: {name: b}, data: {word: '${WORD}', \
        open: registry.example.com orders grafana/grafana:10.4.1 InfoInhibitor, \
        get: 'curl -s -u admin:Cur1Pw2zz host', ask: mysql -uroot -pMy5Pw2zz db}}";
    let sandbox = Sandbox::new([
        ("unitsmith.yaml", "format: 1"),
        ("overlays/prod/overlay.yaml", "units: {a: {}}"),
        ("units/a/unit.yaml", "substitute: {WORD: Yy2q-7Zt9}"),
        ("units/a/a.yaml", objects),
        ("empty.yaml", "{apiVersion: v1, kind: Namespace, metadata: {name: default}}"),
    ]);
    let run = sandbox.run("diff empty.yaml prod --full");
    let shown = run.says("registry.example.com orders grafana/grafana:10.4.1 InfoInhibitor").stdout;
    assert!(!shown.contains("7Zt9") && !shown.contains("Pw2zz"), "{shown}");

    let Some(sandbox) = sandbox.with_tool("helm") else { return };
    sandbox.write("units/a/unit.yaml", "chart: {path: chart, values: {licence: New9xQw7Zt2}}");
    sandbox.write("units/a/chart/Chart.yaml", "{apiVersion: v2, name: app, version: 1.0.0}");
    sandbox.write(
        "units/a/chart/templates/a.yaml",
        r#"{{ fail (print .Values.licence " is not valid") }}"#,
    );
    let run = sandbox.run("check").exits(1).says("(hidden) is not valid");
    assert!(!run.to_string().contains("New9x"), "{run}");
}

#[test]
fn a_snapshot_does_not_depend_on_a_secret() {
    let snapshot = |secret: &str, mode: &str| {
        let generated = format!(
            "kustomize: {{resources: [a.yaml], secretGenerator: [{{name: key, literals: [a={secret}]}}]}}"
        );
        let pod = format!(
            "{{apiVersion: v1, kind: Pod, metadata: {{name: a, annotations: {{checksum/key: {}}}}}, \
             spec: {{containers: [{{name: a, image: 'a:1', envFrom: [{{secretRef: {{name: key}}}}]}}]}}}}",
            unitsmith_model::Digest::of(format!("salted {secret}")).hex()
        );
        let settings = format!(
            "{{apiVersion: v1, kind: ConfigMap, metadata: {{name: b}}, data: {{motto: {secret}, mode: {mode}}}}}"
        );
        let sandbox = Sandbox::new([
            ("unitsmith.yaml", "format: 1"),
            ("overlays/prod/overlay.yaml", "units: {a: {}, b: {}}"),
            ("units/a/unit.yaml", &generated),
            ("units/a/a.yaml", &pod),
            (
                "units/b/unit.yaml",
                &format!("flux: {{postBuild: {{substitute: {{MOTTO: {secret}}}}}}}"),
            ),
            ("units/b/b.yaml", &settings),
        ]);
        sandbox.shell("unitsmith snapshot && unitsmith snapshot --check").ok();
        sandbox.read("snapshots/prod.yaml")
    };
    assert_eq!(snapshot("plum-4471", "live"), snapshot("sloe-9182", "live"));
    assert_ne!(snapshot("plum-4471", "live"), snapshot("plum-4471", "idle"));
}

#[test]
fn a_pushed_cache_has_no_secret_and_nothing_of_another_workspace() {
    let (Some(registry), sandbox) = (Registry::open(), Sandbox::new([])) else {
        return;
    };
    let (rng, tag) = (&mut Rng::new(2), format!("oci://{}/cache:main --plain-http", registry.host));
    let secret = Secret::new(rng);
    secret.plant(&sandbox, "ws", rng);
    sandbox.replace("ws/units/chart/chart/templates/a.yaml", ".Values.refuse", "false");
    sandbox.replace("ws/overlays/prod/overlay.yaml", "key: {}", "key: {}, open: {}");
    sandbox.write("ws/units/open/unit.yaml", "{}");
    sandbox.write(
        "ws/units/open/a.yaml",
        "{apiVersion: v1, kind: Namespace, metadata: {name: in-the-open}}",
    );
    sandbox.shell("unitsmith init other; unitsmith -C other build; unitsmith -C ws snapshot").ok();
    sandbox.run(&format!("-C ws cache push {tag}")).ok();
    let empty = sandbox.path("../empty");
    let sandbox = sandbox.env("UNITSMITH_CACHE", empty);
    sandbox.run(&format!("cache pull {tag}")).ok();
    let pulled = sandbox.files("../empty").into_values().flatten().collect::<Vec<_>>();
    let pulled = String::from_utf8_lossy(&pulled);
    secret.assert_absent(&pulled, "the cache");
    assert!(pulled.contains("in-the-open") && !pulled.contains("podinfo"));
}

#[test]
fn a_rehearsal_s_etcd_listens_on_no_port() {
    let Some(cluster) = FluxCluster::start(Sandbox::new([])) else { return };
    let folder = cluster.server.kubeconfig().parent().unwrap().to_owned();
    let id = std::fs::read_to_string(folder.join("etcd.pid")).unwrap();
    let files = std::fs::read_dir(format!("/proc/{}/fd", id.trim())).unwrap();
    let links = files.filter_map(|file| std::fs::read_link(file.ok()?.path()).ok());
    let inode = |link: std::path::PathBuf| {
        Some(link.to_str()?.strip_prefix("socket:[")?.trim_end_matches(']').to_string())
    };
    let sockets: Vec<_> = links.filter_map(inode).collect();
    let tables = ["tcp", "tcp6"]
        .map(|name| std::fs::read_to_string(format!("/proc/net/{name}")).unwrap_or_default())
        .concat();
    let on_ports: Vec<_> =
        tables.lines().filter_map(|line| line.split_whitespace().nth(9)).collect();
    assert!(
        !sockets.is_empty() && sockets.iter().all(|socket| !on_ports.contains(&socket.as_str()))
    );
}
