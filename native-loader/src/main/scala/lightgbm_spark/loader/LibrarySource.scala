package lightgbm_spark.loader

import java.io.IOException
import java.net.URL
import java.nio.file.{Files, InvalidPathException, Path, Paths}

import scala.collection.mutable

import lightgbm_spark.util.{Platform, TempFolder}

/** A place where a library may be. */
private[lightgbm_spark] sealed trait LibrarySource {
  def label: String

  /** False when the user has put nothing here, which is no cause for a warning. */
  def isProvided: Boolean

  def locate(): Either[Problem, Path]

  /** Names the library that was found here. The path of an unpacked file would not help a user. */
  def describe(located: Path): String = label
}

private[lightgbm_spark] object LibrarySource {
  val PathVariable = "LIGHTGBM_NATIVE_LIB_PATH"

  /** Lists the sources in search order. A path from Spark's configuration beats the variable. */
  def all(configuredPath: Option[String]): Seq[LibrarySource] = {
    // An executor adds the jars of an application to its tasks' context loader.
    val loaders =
      Option(Thread.currentThread.getContextClassLoader).toSeq :+ getClass.getClassLoader
    val path = configuredPath.orElse(sys.env.get(PathVariable)).filter(_.nonEmpty)
    Seq(UserPath(path), CudaJar(loaders), Bundled)
  }

  final case class UserPath(setting: Option[String]) extends LibrarySource {
    override def label: String = PathVariable
    override def isProvided: Boolean = setting.nonEmpty
    override def describe(located: Path): String = located.toString

    override def locate(): Either[Problem, Path] =
      setting.toRight(Problem("not set")).flatMap { text =>
        val name = Platform.current.libraryName
        val cure = s"Set $PathVariable to a $name, or to its folder, on every executor."
        try {
          val path = Paths.get(text).toAbsolutePath
          val file = if (Files.isDirectory(path)) path.resolve(name) else path
          Either.cond(Files.isRegularFile(file), file, Problem(s"$file does not exist", cure))
        } catch { case error: InvalidPathException => Left(Problem(error.getMessage, cure)) }
      }
  }

  final case class CudaJar(loaders: Seq[ClassLoader]) extends LibrarySource {
    override def label: String = "CUDA jar"
    override def isProvided: Boolean = resource("build.properties").nonEmpty

    override def locate(): Either[Problem, Path] =
      resource("build.properties").toRight(Problem("not on the class path")).flatMap { properties =>
        val info = BuildInfo.read(properties)
        info.requireVersion(BuildInfo.main.version, BuildInfo.main.jar)
        val cure = s"Run `lightgbm-spark build-native` on a ${Platform.current} machine."
        resource(platformEntry)
          .toRight(Problem(s"${info.jar} has no library for ${Platform.current}", cure))
          .flatMap(unpack(_, resource(s"${Platform.current}/$OpenMp")))
      }

    private def resource(name: String): Option[URL] =
      loaders.flatMap(loader => Option(loader.getResource(s"lightgbm_spark/cuda/$name"))).headOption
  }

  case object Bundled extends LibrarySource {
    override def label: String = s"bundled LightGBM ${BuildInfo.main.lightgbm}"
    override def isProvided: Boolean = true

    override def locate(): Either[Problem, Path] = {
      val cure = s"Build LightGBM for ${Platform.current}, and set $PathVariable to it."
      Option(getClass.getResource(s"/lightgbm_spark/bundled/$platformEntry"))
        .toRight(Problem(s"not built for ${Platform.current}", cure))
        .flatMap(unpack(_, None))
    }
  }

  private def platformEntry = s"${Platform.current}/${Platform.current.libraryName}"

  /** A prebuilt CUDA jar brings this OpenMP runtime, which the library seeks in its own folder. */
  private val OpenMp = "libgomp.so.1"

  private val unpacked = mutable.Map.empty[String, Path]

  private def unpack(resource: URL, openMp: Option[URL]): Either[Problem, Path] = synchronized {
    def copy(): Path =
      TempFolder
        .holding((Platform.current.libraryName -> resource) :: openMp.map(OpenMp -> _).toList)
        .head
    // A cleaner of temporary files may have deleted the copy since it was unpacked.
    if (!unpacked.get(resource.toString).forall(Files.exists(_))) unpacked -= resource.toString
    try Right(unpacked.getOrElseUpdate(resource.toString, copy()))
    catch {
      case error: IOException =>
        Left(Problem(s"cannot be unpacked ($error)", "Set java.io.tmpdir to a writable folder."))
    }
  }
}
