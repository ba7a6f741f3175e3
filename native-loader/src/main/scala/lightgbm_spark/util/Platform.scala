package lightgbm_spark.util

import java.util.Locale

/** An operating system and a processor architecture. */
private[lightgbm_spark] final case class Platform(os: String, architecture: String) {
  def libraryName: String = if (os == Platform.MacOS) "lib_lightgbm.dylib" else "lib_lightgbm.so"

  override def toString: String = s"$os-$architecture"
}

private[lightgbm_spark] object Platform {
  val Linux = "linux"
  val MacOS = "macos"

  val current: Platform = {
    val os = sys.props("os.name").toLowerCase(Locale.ROOT).takeWhile(_ != ' ')
    val architecture = sys.props("os.arch") match {
      case "amd64" => "x86_64"
      case "arm64" => "aarch64"
      case other => other
    }
    Platform(if (os == "mac") MacOS else os, architecture)
  }

  /**
   * Returns the platform named in the header of an ELF, Mach-O or PE file, or None for any other
   * file. A universal Mach-O file is assumed to hold the current architecture.
   */
  def ofBinary(header: Array[Byte]): Option[Platform] = {
    def startsWith(magic: Int*) = header.length >= 20 && header.startsWith(magic.map(_.toByte))
    def short(at: Int) = (header(at) & 0xff) | (header(at + 1) & 0xff) << 8
    def architecture(code: Int, names: (Int, String)*) =
      names.toMap.getOrElse(code, s"architecture $code")

    if (startsWith(0x7f, 0x45, 0x4c, 0x46)) {
      val name =
        architecture(short(18), 3 -> "x86", 21 -> "ppc64le", 62 -> "x86_64", 183 -> "aarch64")
      Some(Platform(Linux, name))
    } else if (startsWith(0xcf, 0xfa, 0xed, 0xfe)) {
      Some(Platform(MacOS, architecture(short(4), 7 -> "x86_64", 12 -> "aarch64")))
    } else if (startsWith(0xca, 0xfe, 0xba, 0xbe)) {
      Some(Platform(MacOS, current.architecture))
    } else if (startsWith(0x4d, 0x5a)) {
      Some(Platform("windows", "x86_64"))
    } else None
  }
}
