package lightgbm_spark.loader

import java.io.IOException
import java.nio.charset.StandardCharsets.ISO_8859_1
import java.nio.file.{Files, Path}
import java.security.MessageDigest

import lightgbm_spark.util.{Platform, closing}

/**
 * What the bytes of a `lib_lightgbm` say about it, found without running any of its code. If it has
 * our CUDA learner, `learnerVersion` is the version of lightgbm-spark that it was built for.
 */
private[lightgbm_spark] final case class LibraryFile(
    path: Path,
    sha256: String,
    devices: Seq[Device],
    learnerVersion: Option[String]) {
  def hasOurLearner: Boolean = learnerVersion.nonEmpty

  def abilities: String = devices.map(_.technology) match {
    case Seq(only) => only
    case several => s"${several.init.mkString(", ")} and ${several.last}"
  }
}

private[lightgbm_spark] object LibraryFile {
  // LightGBM has no version or capability call. Its exports tell its age, and a learner that was
  // left out of the build leaves a stub with this text behind.
  private val AnyLightGBM = "LGBM_BoosterCreate"
  private val SinceVersion4 = "LGBM_DatasetSerializeReferenceToBinary"
  private def stubOf(device: Device) = s"${device.learner} was not enabled"

  private val Ours = """lightgbm-spark library ([\w.+-]{1,32});""".r

  private val Replace = s"Point ${LibrarySource.PathVariable} at a whole lib_lightgbm, or unset it."

  def inspect(path: Path): Either[Problem, LibraryFile] =
    try {
      val scan = new Scan(path, Seq(AnyLightGBM, SinceVersion4) ++ Device.all.map(stubOf))
      Platform.ofBinary(scan.header) match {
        case None => Left(Problem("not a shared library", Replace))
        case Some(other) if other != Platform.current =>
          Left(
            Problem(
              s"built for $other, but this JVM runs on ${Platform.current}",
              s"Use a library built for ${Platform.current}, or a JVM built for $other."))
        case _ if !scan.found(AnyLightGBM) => Left(Problem("not a LightGBM library", Replace))
        case _ if !scan.found(SinceVersion4) =>
          Left(Problem("older than LightGBM 4.0", "Upgrade that library to LightGBM 4.0 or newer."))
        case _ =>
          val devices = Device.all.filterNot(device => scan.found(stubOf(device)))
          Right(LibraryFile(path, scan.sha256, devices, scan.learnerVersion))
      }
    } catch {
      case error: IOException =>
        Left(Problem(s"cannot be read ($error)", "Let the user that runs Spark read that file."))
    }

  /** Reads the file once, in small pieces: a CUDA library can exceed an executor's spare heap. */
  private final class Scan(path: Path, texts: Seq[String]) {
    var header: Array[Byte] = Array.empty
    var found: Set[String] = Set.empty
    var learnerVersion: Option[String] = None

    val sha256: String = closing(Files.newInputStream(path)) { in =>
      val digest = MessageDigest.getInstance("SHA-256")
      val buffer = new Array[Byte](1 << 20)
      val overlap = 128 // Longer than anything that is looked for.
      var tail = ""
      Iterator.continually(in.read(buffer)).takeWhile(_ > 0).foreach { count =>
        if (header.isEmpty) header = buffer.take(math.min(count, 64))
        digest.update(buffer, 0, count)
        val window = tail + new String(buffer, 0, count, ISO_8859_1)
        found ++= texts.filter(window.contains(_))
        learnerVersion = learnerVersion.orElse(Ours.findFirstMatchIn(window).map(_.group(1)))
        tail = window.takeRight(overlap)
      }
      digest.digest().map(byte => f"$byte%02x").mkString
    }
  }
}
