package lightgbm_spark.loader

import java.nio.file.{Files, Path}

import scala.collection.mutable

import lightgbm_spark.loader.binding.LightGBM

/** A loaded library that can train on the requested device. */
private[lightgbm_spark] final case class Selection(
    library: LightGBM,
    source: LibrarySource,
    file: LibraryFile,
    hardware: Hardware,
    passedOver: Seq[Rejection]) {

  /** Returns a warning for each library that the user provided but that was passed over. */
  def warnings: Seq[String] = passedOver.filter(_.source.isProvided).map { rejection =>
    val cure = rejection.problem.cure.fold("")(" " + _)
    s"Using ${source.label} in place of ${rejection.source.label}: " +
      s"${rejection.problem.reason}.$cure"
  }
}

/** Why a library was not used. With `hasLearner`, it has the learner but failed in another way. */
private[lightgbm_spark] final case class Rejection(
    source: LibrarySource,
    problem: Problem,
    hasLearner: Boolean)

/** Explains why no library can train on the device. */
private[lightgbm_spark] final case class Unavailable(device: Device, rejections: Seq[Rejection]) {
  private def hasLearner = rejections.exists(_.hasLearner)

  /** `param` is the name of the Param that asked for the device. */
  def message(place: String, param: String): String = {
    val finding = if (hasLearner) "cannot run it" else "has no library with it"
    val headline =
      s"""$param="${device.name}" needs the ${device.learner}, but $place $finding."""
    (headline +: details(param)).mkString("\n")
  }

  /** Returns a line for each library that was tried, and then what the user can do. */
  def details(param: String): Seq[String] = {
    val width = rejections.map(_.source.label.length).max + 3
    val tried = rejections.map(r => s"  ${r.source.label.padTo(width, ' ')}${r.problem.reason}")
    val lastResort = device match {
      case Device.Cpu => None
      case _ if hasLearner => Some(s"""Or set $param="cpu".""")
      case Device.Cuda =>
        Some(
          "Run `lightgbm-spark build-native`, install the CUDA wheel of a release, " +
            s"""or set $param="cpu".""")
      case Device.OpenCl =>
        Some(s"""Set ${LibrarySource.PathVariable} to an OpenCL build, or set $param="cpu".""")
    }
    tried ++ rejections.flatMap(_.problem.cure).distinct ++ lastResort
  }

  /** Returns the most informative reason, for one line of a report. */
  def summary: String =
    rejections.find(_.hasLearner).fold(s"no library has the ${device.learner}")(_.problem.reason)
}

/** Finds the first library that can train on a device. It never falls back to another device. */
private[lightgbm_spark] object LibrarySearch {
  private val inspected = mutable.Map.empty[(Path, Long, Long), LibraryFile]
  private val probed = mutable.Map.empty[(String, DeviceRequest), Hardware]
  private val loaded = mutable.Map.empty[String, LightGBM]
  private val loadedPaths = mutable.Set.empty[Path]

  def select(request: DeviceRequest, sources: Seq[LibrarySource]): Either[Unavailable, Selection] =
    synchronized {
      val rejected = mutable.Buffer.empty[Rejection]
      val results = sources.iterator.map(attempt(_, request).left.map(rejected += _))
      results
        .collectFirst { case Right(selection) => selection.copy(passedOver = rejected.toList) }
        .toRight(Unavailable(request.device, rejected.toList))
    }

  private[loader] def inspect(source: LibrarySource): Either[Problem, LibraryFile] = synchronized {
    source.locate().flatMap { path =>
      val key = (path, Files.size(path), Files.getLastModifiedTime(path).toMillis)
      remember(inspected, key)(LibraryFile.inspect(path).left.map(naming(source, path)))
    }
  }

  private def attempt(source: LibrarySource, request: DeviceRequest): Either[Rejection, Selection] =
    inspect(source).left.map(Rejection(source, _, hasLearner = false)).flatMap { file =>
      file.learnerVersion.foreach { version =>
        StaleFile.check(
          source.describe(file.path),
          version,
          BuildInfo.main.jar,
          BuildInfo.main.version)("Run `lightgbm-spark build-native` again.")
      }
      val hasLearner = file.devices.contains(request.device)
      val selection = for {
        _ <- Either.cond(hasLearner, (), Problem(s"${file.abilities} only"))
        hardware <- probe(source, file, request)
        library <- remember(loaded, file.sha256)(load(file.path))
      } yield Selection(library, source, file, hardware, passedOver = Nil)
      selection.left.map(problem =>
        Rejection(source, naming(source, file.path)(problem), hasLearner))
    }

  private def probe(source: LibrarySource, file: LibraryFile, request: DeviceRequest) =
    // The bundled library is known to be intact, and the CPU needs no driver.
    if (source == LibrarySource.Bundled && request.device == Device.Cpu) Right(Hardware.Cpu)
    else
      remember(probed, (file.sha256, request))(Probe.run(file.path, request)).map { found =>
        // A fit first asks for any GPU, and its worker then for the one that was found.
        if (request.device == Device.Cuda)
          probed((file.sha256, request.copy(deviceId = Some(found.deviceId)))) = found
        found
      }

  private def load(path: Path): Either[Problem, LightGBM] =
    // For a path that it has loaded before, the system's loader would return the old code.
    if (loadedPaths(path)) {
      Left(
        Problem(
          "was replaced after this JVM had loaded it",
          "Restart Spark, or give the new file another name."))
    } else {
      try {
        val library = new LightGBM(path)
        loadedPaths += path
        Right(library)
      } catch { case error: UnsatisfiedLinkError => Left(LinkErrors.explain(error.getMessage)) }
    }

  private def naming(source: LibrarySource, path: Path)(problem: Problem): Problem = source match {
    case _: LibrarySource.UserPath => problem.copy(reason = s"$path: ${problem.reason}")
    case _ => problem
  }

  /** Caches only successes, so that a user's fix works without a restart of the executor. */
  private def remember[K, V](cache: mutable.Map[K, V], key: K)(
      compute: => Either[Problem, V]): Either[Problem, V] =
    cache.get(key).map(Right(_)).getOrElse {
      val result = compute
      result.foreach(cache.update(key, _))
      result
    }
}
