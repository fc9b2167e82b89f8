//! Accepting connections, and ending them.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Semaphore, watch};
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;

use super::addresses::Resource;
use super::event::Event;
use super::requests::Responder;

const MAX_CONNECTIONS: u32 = 256;
const MAX_HEAD_LEN: usize = 16 << 10;
/// A connection takes no new request after this long, and is cut after `MAX_AGE`. That frees the
/// place of a client that never reads its reply.
const RETIREMENT: Duration = Duration::from_secs(60);
const MAX_AGE: Duration = Duration::from_secs(600);
/// How long a shutdown waits for replies to be sent.
const GRACE: Duration = Duration::from_secs(30);

/// Serves until `stop`'s sender is dropped, and then lets the requests in progress finish.
pub(super) async fn accept(
    responder: Arc<Responder>,
    listener: TcpListener,
    tls: Option<TlsAcceptor>,
    mut stop: watch::Receiver<()>,
) {
    let places = Arc::new(Semaphore::new(MAX_CONNECTIONS as usize));
    loop {
        let accept = async { (places.clone().acquire_owned().await, listener.accept().await) };
        let (place, accepted) = tokio::select! {
            accepted = accept => accepted,
            _ = stop.changed() => break,
        };
        match accepted {
            Ok((socket, peer)) => {
                let Ok(held) = responder.hold(responder.direct(peer), Resource::Connection) else {
                    responder.log(Event::TooManyConnections { peer });
                    continue;
                };
                let connection = greet(responder.clone(), socket, peer, tls.clone(), stop.clone());
                tokio::spawn(async move {
                    let _ = timeout(MAX_AGE, connection).await;
                    drop((place, held));
                });
            }
            Err(error) => {
                // Most likely the process is out of file descriptors, which takes a while to pass.
                responder.log(Event::NotAccepted { error: &error });
                sleep(Duration::from_millis(100)).await;
            }
        }
    }
    drop(listener);
    let _ = timeout(GRACE, places.acquire_many(MAX_CONNECTIONS)).await;
}

async fn greet(
    responder: Arc<Responder>,
    socket: TcpStream,
    peer: SocketAddr,
    tls: Option<TlsAcceptor>,
    stop: watch::Receiver<()>,
) {
    let _ = socket.set_nodelay(true);
    let Some(tls) = tls else {
        return converse(&responder, socket, peer, stop).await;
    };
    match timeout(responder.options.read_timeout, tls.accept(socket)).await {
        Ok(Ok(socket)) => converse(&responder, socket, peer, stop).await,
        Ok(Err(error)) => responder.log(Event::HandshakeFailed { peer, error: &error }),
        Err(_) => responder.log(Event::HandshakeTooSlow { peer }),
    }
}

async fn converse(
    responder: &Responder,
    socket: impl AsyncRead + AsyncWrite + Unpin,
    peer: SocketAddr,
    mut stop: watch::Receiver<()>,
) {
    let respond =
        service_fn(
            |request| async move { Ok::<_, Infallible>(responder.respond(request, peer).await) },
        );
    let mut connection = pin!(
        http1::Builder::new()
            .timer(TokioTimer::new())
            // hyper adds this to the time, and panics if that overflows.
            .header_read_timeout(responder.options.read_timeout.min(MAX_AGE))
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
