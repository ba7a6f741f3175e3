package lightgbm_spark.loader

/** Lists this machine's libraries and devices, for `lightgbm-spark doctor` and `doctor(spark)`. */
private[lightgbm_spark] object Doctor {
  final case class Findings(lines: Seq[String], failed: Seq[Device])

  /** The arguments are the devices that must work for the exit status to be 0. */
  def main(required: Array[String]): Unit = {
    val findings = examine(LibrarySource.all(configuredPath = None), gpu = None)
    findings.lines.foreach(println)
    if (findings.failed.exists(device => required.contains(device.name))) sys.exit(1)
  }

  def examine(sources: Seq[LibrarySource], gpu: Option[Int]): Findings =
    try {
      val libraries = sources.map(source => s"  ${source.label.padTo(27, ' ')}${describe(source)}")
      val devices = Device.all.map { device =>
        val request = DeviceRequest(device, deviceId = if (device == Device.Cpu) None else gpu)
        device -> LibrarySearch.select(request, sources)
      }
      Findings(
        ("Libraries, in the order tried" +: libraries :+ "Devices") ++
          devices.flatMap { case (device, result) => report(device, result) },
        devices.collect { case (device, Left(_)) => device }
      )
    } catch { case stale: StaleFile => Findings(Seq(stale.getMessage), Device.all) }

  private def describe(source: LibrarySource): String = LibrarySearch.inspect(source) match {
    case Right(file) => s"${file.abilities}; sha256 ${file.sha256.take(12)}"
    case Left(problem) => problem.reason
  }

  private def report(device: Device, result: Either[Unavailable, Selection]): Seq[String] = {
    val (verdict, notes) = result match {
      case Right(found) =>
        (s"ok: ${found.hardware.name}, with ${found.source.label}", found.warnings)
      case Left(unavailable) => (s"no ${device.learner}", unavailable.details("deviceType"))
    }
    s"  ${device.name.padTo(6, ' ')}$verdict" +: notes.map("        " + _)
  }
}
