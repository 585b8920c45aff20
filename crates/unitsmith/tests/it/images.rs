//! `--verify-images`, against a real registry.

use unitsmith_testkit::Registry;

use crate::sandbox::Sandbox;

fn pod(images: &[&str]) -> String {
    let containers =
        images.iter().enumerate().map(|(at, image)| format!("{{name: c{at}, image: '{image}'}}, "));
    format!(
        "{{apiVersion: v1, kind: Pod, metadata: {{name: a, namespace: a}}, spec: {{containers: [{}]}}}}",
        String::from_iter(containers)
    )
}

#[test]
fn a_new_image_must_be_there_and_a_registry_that_cannot_be_asked_is_a_gap() {
    let Some((registry, guarded)) = Registry::open().zip(Registry::guarded()) else { return };
    let host = &registry.host;
    let sandbox = Sandbox::starter()
        .env("UNITSMITH_PLAIN_HTTP", host)
        .env("SSL_CERT_FILE", guarded.authority());
    sandbox.run(&format!("publish starter oci://{host}/team/app:v1")).ok();
    let [there, missing] = ["v1", "v2"].map(|tag| format!("{host}/team/app:{tag}"));
    let private = format!("{}/team/app:v1", guarded.host);
    let diff = |before: &[&str], after: &[&str]| {
        let job = |images| pod(images).replace("name: a,", &format!("name: a{},", images.len()));
        sandbox.write("before.yaml", job(before));
        sandbox.write("after.yaml", job(after));
        sandbox.run("diff before.yaml after.yaml --verify-images")
    };
    diff(&[&missing], &[&missing, &there]).ok().says("Routine");
    diff(&[&there], &[&there, &missing]).exits(1).says("error[image-not-found]").says(&missing);
    diff(&[&there], &[&there, &private])
        .ok()
        .says("Review: not everything is known")
        .says("wants a login");

    sandbox.write("after.yaml", pod(&[&missing]));
    sandbox.run("check after.yaml").ok();
    sandbox.run("check after.yaml --verify-images").exits(1).says("image-not-found");
    sandbox.run("check after.yaml --verify-images --offline --format verdict").ok().says("review");
}
