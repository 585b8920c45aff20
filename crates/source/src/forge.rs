//! One comment on a GitLab merge request or a GitHub pull request, which is updated in place.
//!
//! The comment is found again by a hidden marker at its start and by its author, so a pipeline that
//! runs many times leaves one comment.

use serde_json::{Value as Json, json};
use unitsmith_model::{Error, Result};

use crate::http::{Request, Response};
use crate::retry::{Failure, retry};
use crate::url::encode;
use crate::{Fetcher, Url};

const MAX_PAGES: usize = 100;

/// A service that hosts repositories, which decides the REST API that is spoken.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Forge {
    /// GitLab, where a comment is a note on a merge request.
    GitLab,
    /// GitHub, where a pull request takes its comments as an issue does.
    GitHub,
}

/// A merge request or a pull request, and the means to comment on it. It holds a token, so it has
/// no `Debug`.
pub struct MergeRequest {
    /// Which API is at `api`.
    pub forge: Forge,
    /// The root of the forge's REST API.
    pub api: Url,
    /// GitLab's project id or path, or GitHub's `OWNER/REPOSITORY`.
    pub project: String,
    /// Its number within the project, which GitLab calls the `iid`.
    pub number: u64,
    /// An access token that may read and write comments.
    pub token: String,
}

/// What [`MergeRequest::comment`] had to do.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Commented {
    /// There was no comment of that name, so one was added.
    Created,
    /// The earlier comment had another text, and was edited.
    Updated,
    /// The earlier comment had this text already, so nothing was written.
    Unchanged,
}

impl MergeRequest {
    /// Makes `text` the comment that the token's user keeps there under `name`.
    pub fn comment(&self, fetcher: &Fetcher, name: &str, text: &str) -> Result<Commented> {
        fetcher.settings().require_network(&self.api)?;
        let marker = format!("<!-- unitsmith:{} -->", encode(name));
        let body = format!("{marker}\n{}", text.trim_end());
        let (project, number) = (&self.project, self.number);
        let (list, one, update) = match self.forge {
            Forge::GitLab => {
                let notes = format!("projects/{}/merge_requests/{number}/notes", encode(project));
                (notes.clone(), notes, "PUT")
            }
            Forge::GitHub => {
                let issues = format!("repos/{project}/issues");
                (format!("{issues}/{number}/comments"), format!("{issues}/comments"), "PATCH")
            }
        };
        let json = json!({"body": body}).to_string();
        let write = |method, path: &str| {
            let request = Request::new(method, self.api.join(path)?);
            successful(self.send(fetcher, &request.carrying("application/json", json.as_bytes()))?)
        };
        // A try that seemed to fail may have made the comment, so each one looks first.
        retry(fetcher.settings(), || match self.find(fetcher, &list, &marker)? {
            None => write("POST", &list).map(|_| Commented::Created),
            Some(old) if old["body"] == body => Ok(Commented::Unchanged),
            Some(old) => write(update, &format!("{one}/{}", old["id"])).map(|_| Commented::Updated),
        })
    }

    /// Anyone can write the marker, and could later edit a review that was put in their comment.
    fn find(&self, fetcher: &Fetcher, list: &str, marker: &str) -> Result<Option<Json>, Failure> {
        let me = self.send(fetcher, &Request::new("GET", self.api.join("user")?))?.json();
        let is_mine = |comment: &Json| {
            let author = comment.get("author").unwrap_or(&comment["user"]);
            // The token of a GitHub workflow may not ask who it is.
            if me["id"].is_null() { author["type"] == "Bot" } else { author["id"] == me["id"] }
        };
        let is_marked =
            |comment: &Json| comment["body"].as_str().is_some_and(|body| body.starts_with(marker));
        let mut next = Some(self.api.join(list)?.with_parameter("per_page", "100"));
        for _ in 0..MAX_PAGES {
            let Some(url) = next else { break };
            let page = successful(self.send(fetcher, &Request::new("GET", url))?)?;
            let comments = page.json();
            if let Some(found) = comments
                .as_array()
                .into_iter()
                .flatten()
                .find(|comment| is_marked(comment) && is_mine(comment))
            {
                return Ok(Some(found.clone()));
            }
            next = page.next_page()?;
        }
        Ok(None)
    }

    fn send(&self, fetcher: &Fetcher, request: &Request) -> Result<Response, Failure> {
        let token =
            |url: &Url| url.shares_origin(&self.api).then(|| format!("Bearer {}", self.token));
        request.send(fetcher.agent()?, token)
    }
}

fn successful(response: Response) -> Result<Response, Failure> {
    match response.status.is_success() {
        true => Ok(response),
        false => {
            Err(Error::hint(response.refusal(), "the token must be allowed to comment there")
                .into())
        }
    }
}
