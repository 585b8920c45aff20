//! The ways into a cluster, each against a real API server. The commands' tests cover the rest.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use unitsmith_cluster::{Access, Client, Selection, Status};
use unitsmith_model::Result;
use unitsmith_testkit::{ApiServer, TempDir, tool, write};

/// What a server without Flux says to a client that it has let in.
const LET_IN: &str = "the cluster has no Flux";

#[track_caller]
fn expect(access: Result<Access>, wanted: &str) {
    let status =
        access.and_then(|access| Status::of_cluster(&Client::new(access), &Selection::default()));
    let said = status.err().unwrap().to_string();
    assert!(said.contains(wanted) && !said.contains("hunter2"), "{said}");
}

#[test]
fn each_kind_of_credential_is_accepted_and_each_fault_is_named() {
    let Some(openssl) = tool("openssl") else { return };
    let folder = TempDir::new().unwrap();
    let path = |name: &str| folder.path().join(name);
    let new_key = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes";
    for arguments in [
        "-subj /CN=authority -keyout client-ca.key -out client-ca.crt",
        "-subj /CN=jo -keyout jo.key -out jo.crt -CA client-ca.crt -CAkey client-ca.key \
         -addext basicConstraints=CA:FALSE",
    ] {
        let mut command = Command::new(&openssl);
        command.args(new_key.split(' ').chain(arguments.split(' '))).current_dir(&folder);
        assert!(command.output().unwrap().status.success());
    }
    let trust = format!("--client-ca-file={}", path("client-ca.crt").display());
    let Some(server) = ApiServer::with_arguments(&[trust]) else { return };
    let view = |field: &str| {
        server
            .kubectl(
                &["config", "view", "--raw", "--flatten", "-o", &format!("jsonpath={{{field}}}")],
                "",
            )
            .unwrap()
    };
    let [url, authority, token] = [
        ".clusters[0].cluster.server",
        ".clusters[0].cluster.certificate-authority-data",
        ".users[0].user.token",
    ]
    .map(view);
    fs::copy(server.kubeconfig().with_file_name("apiserver.crt"), path("ca.crt")).unwrap();
    write(path("token"), format!("{token}\n"));
    // Its first token is out of date, so it has to be asked again.
    let plugin = format!(
        "#!/bin/sh\ncase $KUBERNETES_EXEC_INFO in *{url}*) ;; *) exit 3;; esac\n\
         [ -e \"$1\" ] || TOKEN=hunter2\n: >\"$1\"\necho '{{\"status\": {{\"token\": \"'$TOKEN'\"}}}}'\n"
    );
    write(path("plugin"), plugin);
    fs::set_permissions(path("plugin"), fs::Permissions::from_mode(0o755)).unwrap();

    // The context, the cluster and the user are in three files, as `KUBECONFIG` allows.
    write(path("a"), "current-context: c\r\ncontexts: [{name: c, context: {cluster: k, user: u}}]");
    let files = ["a", "b", "c"].map(path);
    let access = |cluster: &str, user: &str| {
        write(
            path("b"),
            format!("clusters: [{{name: k, cluster: {{server: '{url}', {cluster}}}}}]"),
        );
        write(path("c"), format!("current-context: other\nusers: [{{name: u, user: {{{user}}}}}]"));
        Access::from_kubeconfig(&files, None)
    };
    let (trusting, admin) = ("certificate-authority: ca.crt", "tokenFile: token");
    let exec = format!(
        "exec: {{command: ./plugin, args: ['{}'], env: [{{name: TOKEN, value: '{token}'}}], provideClusterInfo: true}}",
        path("asked").display()
    );
    for (cluster, user, wanted) in [
        (trusting, admin, LET_IN),
        (&format!("certificate-authority-data: {authority}"), &format!("token: '{token}'"), LET_IN),
        ("insecure-skip-tls-verify: true", admin, LET_IN),
        ("certificate-authority: ca.crt, tls-server-name: kubernetes.default", admin, LET_IN),
        (trusting, "client-certificate: jo.crt, client-key: jo.key", LET_IN),
        (trusting, &exec, LET_IN),
        ("certificate-authority: client-ca.crt", admin, "UnknownIssuer"),
        ("certificate-authority: ca.crt, tls-server-name: other", admin, "not valid for name"),
        (trusting, "token: hunter2", "does not accept the credentials"),
        (trusting, "client-certificate: jo.crt, client-key: client-ca.key", "its key is another's"),
        (trusting, "exec: {command: ./absent}", "`./absent` cannot be run"),
        (trusting, "tokenFile: token, as: 'system:anonymous'", "\"system:anonymous\" cannot get"),
        (trusting, "token: [hunter2", "is not valid YAML"),
    ] {
        expect(access(cluster, user), wanted);
    }
    expect(Access::from_kubeconfig(&files[..1], Some("d")), "has no context `d`");
    expect(Access::in_cluster("127.0.0.1", url.rsplit(':').next().unwrap(), folder.path()), LET_IN);
}
