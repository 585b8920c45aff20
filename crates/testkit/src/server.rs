//! A small HTTP server whose answers a test writes, or hands on to the real git.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::Stdio;
use std::sync::{Arc, Mutex};

/// One request that a [`Server`] has received.
pub struct Request {
    /// The request line and the headers.
    pub head: String,
    /// The body, with any chunked encoding undone.
    pub body: Vec<u8>,
    /// How many requests came before.
    pub index: usize,
}

impl Request {
    /// The method and the path.
    pub fn target(&self) -> &str {
        self.head.split(" HTTP/").next().unwrap_or_default()
    }

    /// What another server on this machine answers to it.
    pub fn forward(&self, host: &str) -> Vec<u8> {
        let mut stream = TcpStream::connect(host).unwrap();
        let head = self.head.replacen("\r\n", "\r\nconnection: close\r\n", 1);
        stream.write_all(&[head.as_bytes(), &self.body].concat()).unwrap();
        let mut answer = Vec::new();
        stream.read_to_end(&mut answer).unwrap();
        answer
    }

    /// What the real git answers to it for `repository`, to the user `me` with the password `pw`.
    pub fn serve_git(&self, repository: &Path) -> Vec<u8> {
        if !self.head.contains("Basic bWU6cHc=") {
            return reply("401 Unauthorized\r\nwww-authenticate: Basic realm=\"git\"", "");
        }
        let service =
            if self.target().contains("receive") { "receive-pack" } else { "upload-pack" };
        let mut command = crate::git::git_command(repository);
        command.args([service, "--stateless-rpc", "."]);
        let (kind, start) = if self.head.starts_with("GET") {
            command.arg("--advertise-refs");
            let line = format!("# service=git-{service}\n");
            ("advertisement", format!("{:04x}{line}0000", line.len() + 4))
        } else {
            ("result", String::new())
        };
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(&self.body).unwrap();
        let body = [start.as_bytes(), &child.wait_with_output().unwrap().stdout].concat();
        reply(&format!("200 OK\r\ncontent-type: application/x-git-{service}-{kind}"), body)
    }
}

fn read_body(stream: &mut impl BufRead, head: &str) -> io::Result<Vec<u8>> {
    let mut body = Vec::new();
    if let Some(length) = head.lines().find_map(|line| line.strip_prefix("content-length: ")) {
        stream.take(length.parse().unwrap()).read_to_end(&mut body)?;
    } else if head.contains("transfer-encoding: chunked") {
        loop {
            let mut line = String::new();
            stream.read_line(&mut line)?;
            let length = u64::from_str_radix(line.trim(), 16).map_err(io::Error::other)?;
            stream.take(length).read_to_end(&mut body)?;
            stream.read_line(&mut line)?;
            if length == 0 {
                break;
            }
        }
    }
    Ok(body)
}

/// An HTTP server on a free local port. An empty answer leaves the client waiting.
pub struct Server {
    /// Its address and port, such as `127.0.0.1:40123`.
    pub host: String,
    heads: Arc<Mutex<Vec<String>>>,
}

impl Server {
    /// Serves one request at a time, until the process ends. `answer` returns the whole response,
    /// such as [`reply`] makes.
    pub fn start(answer: impl Fn(&Request) -> Vec<u8> + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server =
            Self { host: listener.local_addr().unwrap().to_string(), heads: Arc::default() };
        let heads = server.heads.clone();
        std::thread::spawn(move || {
            let mut waiting = Vec::new();
            for (index, stream) in listener.incoming().enumerate() {
                let mut stream = BufReader::new(stream.unwrap());
                let mut head = String::new();
                while stream.read_line(&mut head).is_ok_and(|length| length > 2) {}
                let Ok(body) = read_body(&mut stream, &head.to_lowercase()) else { continue };
                heads.lock().unwrap().push(head.clone());
                match answer(&Request { head, body, index }) {
                    bytes if bytes.is_empty() => waiting.push(stream),
                    bytes => drop(stream.get_mut().write_all(&bytes)),
                }
            }
        });
        server
    }

    /// The request line and the headers of each request so far, oldest first.
    pub fn heads(&self) -> Vec<String> {
        self.heads.lock().unwrap().clone()
    }
}

/// `status` may be followed by header lines.
pub fn reply(status: &str, body: impl AsRef<[u8]>) -> Vec<u8> {
    let length = body.as_ref().len();
    let head =
        format!("HTTP/1.1 {status}\r\nconnection: close\r\ncontent-length: {length}\r\n\r\n");
    [head.as_bytes(), body.as_ref()].concat()
}
