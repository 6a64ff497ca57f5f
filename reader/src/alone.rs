//! Building something in parallel while other threads wait for it.

/// Runs `build` on threads of its own. Rayon lets a waiting thread take up other jobs, so under a
/// lock the shared pool would deadlock as soon as one of those jobs wanted the same lock.
pub(crate) fn on_own_threads<T: Send>(build: impl Fn() -> T + Sync) -> T {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(rayon::current_num_threads()).build();
    let run = || pool.as_ref().map_or_else(|_| build(), |pool| pool.install(&build));
    std::thread::scope(|scope| scope.spawn(run).join())
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
