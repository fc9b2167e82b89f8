//! Which handler serves each route.

use std::sync::Arc;

use fe_core::Stored;
use service::http::{BYTES, Routes, TEXT};

use super::call::{Call, Cloud};
use super::failure::{Failure, Result};
use super::handlers::{appends, buckets, deletions, groups, offers, queries, streams};
use crate::protocol::field::Codec;
use crate::protocol::messages::{DEPLOYMENT_ROUTE, Reply, Request};

pub(super) fn all(cloud: &Arc<Cloud>) -> Routes {
    let checked = cloud.clone();
    let health = move || checked.check_health().map(|()| "ok\n".into()).map_err(Failure::explain);
    // Operators' filters name this target, so it stays wherever the code moves.
    let open = Routes::new(service::logger!("phe_cloud::server::http"))
        .get("/health", TEXT, health)
        .fixed(DEPLOYMENT_ROUTE, BYTES, reply(&cloud.deployment()));
    SignedRoutes { routes: open, cloud }
        .with(streams::configure)
        .with(streams::get)
        .with(appends::append)
        .with(deletions::readings)
        .with(deletions::stream)
        .with(queries::sums)
        .with(queries::readings)
        .with(buckets::close)
        .with(buckets::closed)
        .with(offers::list)
        .with(groups::get)
        .with(groups::change)
        .routes
}

struct SignedRoutes<'a> {
    routes: Routes,
    cloud: &'a Arc<Cloud>,
}

impl SignedRoutes<'_> {
    /// The type of the handler's request names its route.
    fn with<R: Request + 'static>(self, handler: fn(&mut Call<'_>, R) -> Result<R::Reply>) -> Self {
        let cloud = self.cloud.clone();
        let routes = self.routes.post(R::ROUTE, BYTES, move |bytes| {
            cloud.serve(bytes, handler).map(|answer| reply(&answer)).map_err(Failure::explain)
        });
        Self { routes, ..self }
    }
}

fn reply(value: &impl Codec) -> Vec<u8> {
    Reply { body: value.encode() }.to_bytes()
}
