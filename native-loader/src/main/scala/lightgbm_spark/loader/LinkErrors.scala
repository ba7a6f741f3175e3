package lightgbm_spark.loader

/** Turns an error of the system's dynamic loader into a cause and a remedy. */
private[lightgbm_spark] object LinkErrors {
  private val MissingLinux = """(lib[\w+.-]+): cannot open shared object file""".r
  private val MissingMac = """Library not loaded: \S*?(lib[\w+.-]+\.dylib)""".r
  private val TooOld = """version .((?:GLIBC|GLIBCXX|CXXABI|GOMP)_[\d.]+). not found""".r

  def explain(message: String): Problem = {
    // JNA goes on to try other names for the file itself, and reports those as missing too.
    val missing = (MissingLinux.findAllMatchIn(message) ++ MissingMac.findAllMatchIn(message))
      .map(_.group(1))
      .find(!_.contains("lightgbm"))
    (missing, TooOld.findFirstMatchIn(message)) match {
      case (Some(name), _) => Problem(s"needs $name, which is missing", cureForMissing(name))
      case (_, Some(found)) =>
        Problem(
          s"needs ${found.group(1)}, which is newer than this system",
          "Build the library on a system that is no newer than the executors'.")
      case _ if message.contains("failed to map segment") =>
        Problem(
          "lies in a folder from which no code may run",
          "Move it, or set java.io.tmpdir, to a folder that is not mounted noexec.")
      case _ => Problem(s"will not load: ${message.split('\n').take(2).mkString(" ")}", Rebuild)
    }
  }

  val Rebuild = "The library may be damaged: copy or build it again."

  private def cureForMissing(name: String): String =
    if (name.startsWith("libgomp")) {
      "Install GNU OpenMP: `apt-get install libgomp1`, or `dnf install libgomp`."
    } else if (name.startsWith("libomp")) {
      "Install LLVM's OpenMP: `brew install libomp`, or `apt-get install libomp5`."
    } else s"Install $name, or add its folder to LD_LIBRARY_PATH before the executor starts."
}
