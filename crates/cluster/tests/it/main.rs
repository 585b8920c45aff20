//! The ways into a cluster, each against a real API server. The commands' tests cover the rest.

use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::{fs, thread};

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

/// Starts a SOCKS5 proxy that takes a name, and connects to `server` whatever that is.
fn socks_proxy(server: String) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("socks5://{}", listener.local_addr().unwrap());
    let serve = move |mut client: TcpStream| -> io::Result<()> {
        let (mut greeting, mut request) = ([0; 2], [0; 5]);
        client.read_exact(&mut greeting)?;
        client.read_exact(&mut vec![0; greeting[1].into()])?;
        client.write_all(&[5, 0])?;
        client.read_exact(&mut request)?;
        assert_eq!(request[..4], [5, 1, 0, 3], "the client must ask to connect to a name");
        client.read_exact(&mut vec![0; usize::from(request[4]) + 2])?;
        client.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0])?;
        let upstream = TcpStream::connect(&server)?;
        for (mut from, mut to) in [(client.try_clone()?, upstream.try_clone()?), (upstream, client)]
        {
            thread::spawn(move || io::copy(&mut from, &mut to));
        }
        Ok(())
    };
    thread::spawn(move || listener.incoming().try_for_each(|client| serve(client?)));
    url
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
        (
            trusting,
            &format!("auth-provider: {{name: oidc, config: {{id-token: '{token}'}}}}"),
            LET_IN,
        ),
        (trusting, "<<: {tokenFile: token}, token: '', exec: null, novelty: 1", LET_IN),
        (trusting, "auth-provider: {name: gcp}", "`auth-provider` is not supported"),
        (trusting, "exec: {args: hunter2}", "/c:2: `args` must be a list, not a string"),
        ("insecure-skip-tls-verify: 'true'", admin, "certificate"),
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
    // Only the proxy knows this name. The file is UTF-16, as PowerShell's `>` writes it.
    let proxy = socks_proxy(url.trim_start_matches("https://").into());
    access(trusting, admin).unwrap();
    let cluster = format!("server: 'https://kubernetes.default', proxy-url: '{proxy}', {trusting}");
    let text = format!("\u{feff}clusters: [{{name: k, cluster: {{{cluster}}}}}]");
    write(path("b"), Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes)));
    expect(Access::from_kubeconfig(&files, None), LET_IN);
    expect(Access::from_kubeconfig(&files[..1], Some("d")), "has no context `d`");
    expect(Access::in_cluster("127.0.0.1", url.rsplit(':').next().unwrap(), folder.path()), LET_IN);
}
