package lightgbm_spark.loader

/** The libraries and devices of this machine, for `lightgbm-spark doctor`. */
private[lightgbm_spark] object Doctor {

  /** The arguments are the devices that must work for the exit status to be 0. */
  def main(required: Array[String]): Unit = {
    val sources = LibrarySource.all(configuredPath = None)
    try {
      println("Libraries, in the order tried")
      sources.foreach(source => println(s"  ${source.label.padTo(27, ' ')}${describe(source)}"))
      println("Devices")
      val failed = Device.all.filterNot(report(_, sources))
      if (failed.exists(device => required.contains(device.name))) sys.exit(1)
    } catch {
      case stale: StaleFile =>
        println(stale.getMessage)
        sys.exit(1)
    }
  }

  private def describe(source: LibrarySource): String = LibrarySearch.inspect(source) match {
    case Right(file) => s"${file.abilities}; sha256 ${file.sha256.take(12)}"
    case Left(problem) => problem.reason
  }

  private def report(device: Device, sources: Seq[LibrarySource]): Boolean = {
    val result = LibrarySearch.select(DeviceRequest(device), sources)
    val (verdict, notes) = result match {
      case Right(found) =>
        (s"ok: ${found.hardware.name}, with ${found.source.label}", found.warnings)
      case Left(unavailable) => (s"no ${device.learner}", unavailable.details)
    }
    println(s"  ${device.name.padTo(6, ' ')}$verdict")
    notes.foreach(note => println(s"        $note"))
    result.isRight
  }
}
