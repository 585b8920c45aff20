//! Drives the HTML report in a real browser, to check its filters and its escaping.

use unitsmith_review::Review;
use unitsmith_testkit::browse;

use crate::{release, unit};

/// Uses the page as a reader would, and leaves what it saw as the page's text.
const VISIT: &str = r#"<script>
const $ = selector => document.querySelector(selector);
const visible = selector => [...document.querySelectorAll(selector)].filter(element => element.checkVisibility()).length;
const seen = [];
const look = name => seen.push(`${name}=${visible(".finding")}+${visible(".object")}`);
const type = text => { $('#search').value = text; $('#search').dispatchEvent(new Event("input", {bubbles: true})); };
const choose = () => $('g[data-unit="till"]').dispatchEvent(new Event("click"));
look("first");
type(""); look("all");
choose(); look("unit"); choose();
$('input[value="removed"]').click(); look("kind"); $('input[value="removed"]').click();
type("NAMESPACE/old"); look("text"); type("");
seen.push(`closed=${visible("ins")}`);
$('#expand').click();
seen.push(`open=${$("ins").checkVisibility() && $("ins").textContent.includes("<img src=x>")}`);
seen.push(`edges=${visible("svg path")} images=${document.images.length} loaded=${performance.getEntriesByType("resource").length}`);
document.body.textContent = seen.join(" ");
</script>"#;

#[test]
fn the_page_filters_expands_and_keeps_text_as_text() {
    let side = |namespace: &str, value: &str| {
        let base = "base\"><img src=x>";
        let mut till = unit(
            "till",
            &format!(
                "{{apiVersion: v1, kind: ConfigMap, metadata: {{name: a}}, data: {{a: '{value}'}}}}"
            ),
        );
        till.depends_on.push(base.into());
        release([unit(base, namespace), till])
    };
    let before = side("{apiVersion: v1, kind: Namespace, metadata: {name: old}}", "a");
    let page = crate::report([Review::between(&before, &side("", "</pre><img src=x>"))]).html();
    let Some(dom) = browse(&(page + VISIT)) else { return };
    let seen =
        "first=2+0 all=2+2 unit=0+1 kind=2+1 text=1+1 closed=0 open=true edges=1 images=0 loaded=0";
    assert!(dom.contains(seen), "{dom}");
}
