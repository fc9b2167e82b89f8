//! Connections, their limits, and the log.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::body::{Body, Bytes, Incoming};
use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Semaphore, watch};
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;

use super::call::{Handler, Service, handler, reply};
use crate::error::{Error, Refusal, Result};
use crate::protocol::limits::MAX_MESSAGE_LEN;
use crate::protocol::messages::DEPLOYMENT_ROUTE;

const MAX_CONNECTIONS: u32 = 256;
const MAX_HEAD_LEN: usize = 16 << 10;
const HEALTH_ROUTE: &str = "/health";
/// A connection takes no new request after this long, and is cut after `MAX_AGE`. That frees the
/// place of a client that never reads its reply.
const RETIREMENT: Duration = Duration::from_secs(60);
const MAX_AGE: Duration = Duration::from_secs(600);
/// How long a shutdown waits for replies to be sent.
const GRACE: Duration = Duration::from_secs(30);

pub(super) struct Front {
    pub(super) service: Service,
    pub(super) tls: Option<TlsAcceptor>,
    pub(super) read_timeout: Duration,
    pub(super) workers: Arc<Semaphore>,
    pub(super) busy_nanos: AtomicU64,
}

/// Serves until `stop`'s sender is dropped, and then lets the requests in progress finish.
pub(super) async fn run(front: Arc<Front>, listener: TcpListener, mut stop: watch::Receiver<()>) {
    let places = Arc::new(Semaphore::new(MAX_CONNECTIONS as usize));
    loop {
        let accept = async { (places.clone().acquire_owned().await, listener.accept().await) };
        let (place, accepted) = tokio::select! {
            accepted = accept => accepted,
            _ = stop.changed() => break,
        };
        match accepted {
            Ok((socket, peer)) => {
                let connection = front.clone().greet(socket, peer, stop.clone());
                tokio::spawn(async move {
                    let _ = timeout(MAX_AGE, connection).await;
                    drop(place);
                });
            }
            Err(error) => {
                // Most likely the process is out of file descriptors, which takes a while to pass.
                tracing::warn!(%error, "a connection was not accepted");
                sleep(Duration::from_millis(100)).await;
            }
        }
    }
    drop(listener);
    let _ = timeout(GRACE, places.acquire_many(MAX_CONNECTIONS)).await;
}

impl Front {
    async fn greet(
        self: Arc<Self>,
        socket: TcpStream,
        peer: SocketAddr,
        stop: watch::Receiver<()>,
    ) {
        let _ = socket.set_nodelay(true);
        let Some(tls) = &self.tls else {
            return self.converse(socket, peer, stop).await;
        };
        match timeout(self.read_timeout, tls.accept(socket)).await {
            Ok(Ok(socket)) => self.converse(socket, peer, stop).await,
            Ok(Err(error)) => tracing::info!(%peer, %error, "the TLS handshake failed"),
            Err(_) => tracing::info!(%peer, "the TLS handshake took too long"),
        }
    }

    async fn converse(
        self: Arc<Self>,
        socket: impl AsyncRead + AsyncWrite + Unpin,
        peer: SocketAddr,
        mut stop: watch::Receiver<()>,
    ) {
        let respond = service_fn(|request| self.clone().respond(request, peer));
        let mut connection = pin!(
            http1::Builder::new()
                .timer(TokioTimer::new())
                .header_read_timeout(self.read_timeout)
                .max_buf_size(MAX_HEAD_LEN)
                .serve_connection(TokioIo::new(socket), respond)
        );
        tokio::select! {
            _ = &mut connection => return,
            _ = stop.changed() => {}
            () = sleep(RETIREMENT) => {}
        }
        connection.as_mut().graceful_shutdown();
        let _ = connection.await;
    }

    async fn respond(
        self: Arc<Self>,
        request: Request<Incoming>,
        peer: SocketAddr,
    ) -> Result<Response<Full<Bytes>>, Infallible> {
        let (started, route) = (Instant::now(), shorten(request.uri().path()));
        let (status, body, reason) = match self.answer(request).await {
            Ok(body) => (200, body, None),
            Err(error) => {
                let (refusal, reason) = explain(error);
                (refusal.status(), format!("{reason}\n").into(), Some(reason))
            }
        };
        let micros = started.elapsed().as_micros() as u64;
        tracing::info!(%peer, route, status, micros, reason, "request");

        let mut response = Response::new(Full::from(body));
        *response.status_mut() =
            StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        let media_type = if status == 200 && route != HEALTH_ROUTE {
            "application/octet-stream"
        } else {
            "text/plain; charset=utf-8"
        };
        response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(media_type));
        Ok(response)
    }

    async fn answer(self: Arc<Self>, request: Request<Incoming>) -> Result<Vec<u8>> {
        let unknown = || Refusal::NotFound.because("there is no such route for this method");
        let (serve, body): (Handler, _) = match (request.method(), request.uri().path()) {
            (&Method::GET, DEPLOYMENT_ROUTE) => return Ok(reply(&self.service.deployment)),
            (&Method::GET, HEALTH_ROUTE) => (|service, _| service.health(), Bytes::new()),
            (&Method::POST, route) => {
                let serve = handler(route).ok_or_else(unknown)?;
                (serve, self.receive(request.into_body()).await?)
            }
            _ => return Err(unknown()),
        };
        // A body waits here, where it goes with its connection, and not in the pool's endless queue.
        let turn = self.workers.clone().acquire_owned().await;
        // This runs to its end even if the client goes away, so a long re-key is not lost.
        let work = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            let started = Instant::now();
            let answer = serve(&self.service, &body);
            self.busy_nanos.fetch_add(started.elapsed().as_nanos() as u64, Ordering::Relaxed);
            answer
        });
        work.await.map_err(|fault| Error::Server(fault.to_string()))?
    }

    async fn receive(&self, body: Incoming) -> Result<Bytes> {
        let too_large =
            || Refusal::TooLarge.because(format!("a request is at most {MAX_MESSAGE_LEN} bytes"));
        if body.size_hint().lower() > MAX_MESSAGE_LEN as u64 {
            return Err(too_large());
        }
        match timeout(self.read_timeout, Limited::new(body, MAX_MESSAGE_LEN).collect()).await {
            Ok(Ok(body)) => Ok(body.to_bytes()),
            Ok(Err(fault)) if fault.is::<LengthLimitError>() => Err(too_large()),
            Ok(Err(fault)) => Err(Refusal::Malformed.because(fault)),
            Err(_) => Err(Refusal::TooSlow
                .because(format!("the request's body must arrive within {:?}", self.read_timeout))),
        }
    }
}

/// What the client is told. The server's own troubles go only to the log.
fn explain(error: Error) -> (Refusal, String) {
    match error {
        Error::Refused { refusal, reason } => (refusal, reason),
        Error::Core(fe_core::Error::CouldOverflow { .. }) => (Refusal::Overflow, error.to_string()),
        Error::Core(_) | Error::Message(_) => (Refusal::Malformed, error.to_string()),
        _ => {
            tracing::error!(%error, "a request failed");
            (Refusal::Unavailable, "the server has a fault, which its log names".into())
        }
    }
}

fn shorten(route: &str) -> String {
    route.chars().take(64).collect()
}
