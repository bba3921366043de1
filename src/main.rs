/// The command runs on this thread. The worker hears signals and keeps deadlines, however busy the command is.
#[tokio::main(worker_threads = 1)]
async fn main() {
    let exit = testmend::cli::main().await;
    std::process::exit(exit as i32);
}
