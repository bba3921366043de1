#[tokio::main(flavor = "current_thread")]
async fn main() {
    let exit = testmend::cli::main().await;
    // Returning would wait for a prompt that is still reading standard input.
    std::process::exit(exit as i32);
}
