package lightgbm_spark.backend

import java.util.UUID

import scala.concurrent.duration._

import lightgbm_spark.cluster.{Cluster, Location}
import lightgbm_spark.loader.binding.{CudaWorker, LightGBM, NativeError}

/** Connects the `cuda` workers of an attempt through NCCL if all of them can. All call it at once. */
private[backend] final class TransportChooser(
    input: TrainerInput,
    library: LightGBM,
    worker: CudaWorker,
    gpu: Int) {
  import TransportChooser._
  import input.communicator

  private val network = input.plan.distribution.network
  private val paths = input.executor.ncclPaths

  def choose(): Transport = (for {
    _ <- forbiddingSetting.toLeft(())
    _ <- requireOwnGpus()
    found <- onAllWorkers(findNccl())
    (path, version) = found
    _ <- requireOneVersion(version)
  } yield connect(path, version)).fold(Transport("jvm", _), identity)

  private def forbiddingSetting: Option[String] =
    Seq(
      paths.isEmpty -> s"${Cluster.NcclPathKey} is empty",
      communicator.isEncrypted -> "Spark's settings ask for encryption, which NCCL lacks",
      network.limitsPorts -> "the workers' ports are set, and NCCL takes any port",
      input.attempt.hasNcclFailed -> "NCCL failed in an earlier attempt"
    ).collectFirst { case (true, reason) => reason }

  /** NCCL takes workers with different values of NCCL_HOSTID to be on different machines. */
  private def requireOwnGpus(): Either[String, Unit] = {
    val gpus = communicator.allGather(library.gpuUuid(gpu) + sys.env.get("NCCL_HOSTID"))
    Either.cond(gpus.distinct == gpus, (), "workers share a GPU")
  }

  /** Returns the path and the version of the first NCCL that loads. */
  private def findNccl(): Either[String, (String, String)] = {
    val (failed, rest) =
      paths.iterator.map(path => attempt(path -> library.ncclVersion(path))).span(_.isLeft)
    val problems = failed.flatMap(_.left.toOption).mkString("; ")
    if (rest.hasNext) rest.next() else Left(s"found no NCCL ($problems)")
  }

  private def requireOneVersion(own: String): Either[String, Unit] = {
    val all = communicator.allGather(own).distinct
    Either.cond(all.size == 1, (), s"the workers have different NCCLs: ${all.mkString(", ")}")
  }

  private def connect(path: String, version: String): Transport = {
    val processes = communicator.allGather(ProcessId)
    val sharesProcesses = processes.distinct != processes
    val limit = network.timeout / 2 min LongestConnecting
    def ofAll[A](call: => A) = onAllWorkers(attempt(call).left.map(why => s"failed in NCCL ($why)"))
    val connected = for {
      own <- ofAll(if (communicator.rank == 0) library.createNcclId(path) else "")
      id = communicator.broadcast(own)
      _ <- ofAll(worker.connectNccl(path, id, gpu, limit, sharesProcesses))
    } yield Transport("nccl", s"each worker has a GPU of its own, and NCCL $version")
    connected.left.foreach(_ => worker.disconnectNccl())
    connected.fold(Transport("jvm", _, isFallback = true), identity)
  }

  /** Returns this worker's result, unless any worker has a problem. All then get the first one. */
  private def onAllWorkers[A](own: Either[String, A]): Either[String, A] = {
    val problems =
      communicator.allGather(own.fold(problem => s"${Location.here} $problem", _ => ""))
    problems.find(_.nonEmpty).fold(own)(Left(_))
  }
}

private object TransportChooser {
  private val LongestConnecting = 1.minute
  private val ProcessId = UUID.randomUUID.toString

  private def attempt[A](call: => A): Either[String, A] =
    try Right(call)
    catch { case error: NativeError => Left(error.getMessage) }
}
