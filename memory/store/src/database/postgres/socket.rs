//! A blocking socket that an asynchronous driver can use with no runtime.
//!
//! So a call costs no switch of threads, may come from inside another runtime, and needs no thread
//! that a fork would lose.

use super::url::Url;
use std::io::{self, ErrorKind, Read, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Context, Poll, Wake, Waker};
use std::time::{Duration, Instant};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

/// A read blocks for this long before the deadline is looked at.
const TICK: Duration = Duration::from_millis(250);

trait Stream: Read + Write + Send {}

impl<S: Read + Write + Send> Stream for S {}

pub(super) struct Socket {
    stream: Box<dyn Stream>,
    waiter: Arc<Waiter>,
}

/// Polls what uses one socket, and lets a read block only when nothing else can go on.
#[derive(Default)]
pub(super) struct Waiter {
    is_woken: AtomicBool,
    may_block: AtomicBool,
}

impl Wake for Waiter {
    fn wake(self: Arc<Self>) {
        self.is_woken.store(true, Relaxed);
    }
}

impl Waiter {
    /// `None` if it takes longer than `limit`.
    pub(super) fn wait<T>(
        self: &Arc<Self>,
        limit: Duration,
        mut poll: impl FnMut(&mut Context) -> Poll<T>,
    ) -> Option<T> {
        let (started, waker) = (Instant::now(), Waker::from(self.clone()));
        loop {
            let polled = poll(&mut Context::from_waker(&waker));
            self.may_block.store(false, Relaxed);
            match polled {
                Poll::Ready(done) => return Some(done),
                Poll::Pending if self.is_woken.swap(false, Relaxed) => {}
                Poll::Pending if started.elapsed() > limit => return None,
                Poll::Pending => self.may_block.store(true, Relaxed),
            }
        }
    }
}

fn tcp(url: &Url, to_connect: Duration, to_write: Duration) -> io::Result<Box<dyn Stream>> {
    let mut connected = Err(io::Error::other("the host has no address"));
    for address in (url.host.as_str(), url.port).to_socket_addrs()? {
        connected = connected.or_else(|_| TcpStream::connect_timeout(&address, to_connect));
    }
    let stream = connected?;
    stream.set_nodelay(true)?;
    stream.set_read_timeout(Some(TICK))?;
    stream.set_write_timeout(Some(to_write))?;
    Ok(Box::new(stream))
}

#[cfg(unix)]
fn unix(url: &Url, to_write: Duration) -> io::Result<Box<dyn Stream>> {
    let path = format!("{}/.s.PGSQL.{}", url.host, url.port);
    let stream = std::os::unix::net::UnixStream::connect(path)?;
    stream.set_read_timeout(Some(TICK))?;
    stream.set_write_timeout(Some(to_write))?;
    Ok(Box::new(stream))
}

#[cfg(not(unix))]
fn unix(_: &Url, _: Duration) -> io::Result<Box<dyn Stream>> {
    Err(io::Error::other("this system has no Unix sockets"))
}

impl Socket {
    pub(super) fn connect(
        url: &Url,
        to_connect: Duration,
        to_write: Duration,
    ) -> io::Result<(Self, Arc<Waiter>)> {
        let stream =
            if url.is_socket() { unix(url, to_write) } else { tcp(url, to_connect, to_write) }?;
        let waiter = Arc::new(Waiter::default());
        Ok((Self { stream, waiter: waiter.clone() }, waiter))
    }
}

impl AsyncRead for Socket {
    fn poll_read(
        mut self: Pin<&mut Self>,
        _: &mut Context,
        buffer: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        use ErrorKind::{Interrupted, TimedOut, WouldBlock};
        if !self.waiter.may_block.swap(false, Relaxed) {
            return Poll::Pending;
        }
        match self.stream.read(buffer.initialize_unfilled()) {
            Err(error) if matches!(error.kind(), WouldBlock | TimedOut | Interrupted) => {
                Poll::Pending
            }
            read => Poll::Ready(read.map(|count| buffer.advance(count))),
        }
    }
}

impl AsyncWrite for Socket {
    fn poll_write(
        mut self: Pin<&mut Self>,
        _: &mut Context,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        Poll::Ready(self.stream.write_all(bytes).map(|()| bytes.len()))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
