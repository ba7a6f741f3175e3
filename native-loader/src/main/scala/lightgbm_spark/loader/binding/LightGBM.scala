package lightgbm_spark.loader.binding

import java.nio.charset.StandardCharsets.UTF_8
import java.nio.file.Path
import java.util.Base64
import java.util.concurrent.atomic.AtomicBoolean

import com.sun.jna.{Function, Library, Native, NativeLibrary, Pointer}
import com.sun.jna.ptr.{IntByReference, LongByReference, PointerByReference}
import lightgbm_spark.util.{Platform, closing}

/** An error that LightGBM itself reported. */
private[lightgbm_spark] final class NativeError(message: String) extends RuntimeException(message)

/** One loaded `lib_lightgbm`. It stays loaded, since other threads may be running its code. */
private[lightgbm_spark] final class LightGBM private[loader] (path: Path) {
  private val options = new java.util.HashMap[String, AnyRef]
  options.put(Library.OPTION_STRING_ENCODING, "UTF-8")
  options.put(Library.OPTION_OPEN_FLAGS, Int.box(LightGBM.OpenFlags))

  private val isOpening = new AtomicBoolean

  private val symbols = NativeLibrary.getInstance(path.toString, options)
  private[loader] val api: CApi = Native.load(path.toString, classOf[CApi], options)

  /** Looks up a function of the library, or of a library that it links. */
  private[loader] def function(name: String): Option[Function] =
    try Some(symbols.getFunction(name))
    catch { case _: UnsatisfiedLinkError => None }

  /**
   * Makes the calling thread's work use `count` threads, and returns the `num_threads` to pass.
   *
   * From 4.2 on, LightGBM keeps `num_threads` in one variable for the whole process and sizes
   * buffers by it, so that concurrent fits with different values overrun them. With 0 it asks
   * OpenMP instead, whose setting belongs to the calling thread.
   */
  def useThreads(count: Int): Int =
    (function("LGBM_SetMaxThreads"), function("omp_set_num_threads")) match {
      case (Some(_), Some(setThreads)) =>
        setThreads.invokeVoid(Array(Int.box(count)))
        0
      case _ => count
    }

  /** Returns None unless the library has GNU's OpenMP. LLVM's, which mimics it, yields by itself. */
  def spinThrottle(threads: Int): Option[SpinThrottle] =
    for {
      parallel <- function("GOMP_parallel") if threads > 1 && function("__kmpc_fork_call").isEmpty
      cores <- function("omp_get_num_procs")
      _ <- function("omp_pause_resource_all")
    } yield {
      // The team includes the helper itself, which OpenMP does not count. Any function will do.
      val team = Int.box((cores.invokeInt(Array()) - threads max 0) + 2)
      new SpinThrottle(
        () => parallel.invokeVoid(Array(cores, null, team, Int.box(0))),
        () => releaseThreads())
    }

  /** Releases what would outlast a task: its thread's OpenMP threads, and freed native memory. */
  def releaseUnused(): Unit = {
    releaseThreads()
    Allocator.releaseFreed()
  }

  /** Does the same after `body`, for one of many short tasks that run side by side. */
  def releasingUnused[A](body: => A): A = Allocator.releasingAfterLast {
    try body
    finally releaseThreads()
  }

  private def releaseThreads(): Unit = {
    val softPause = Int.box(1)
    function("omp_pause_resource_all").foreach(_.invokeInt(Array(softPause)))
  }

  /** Starts to open a GPU for our CUDA learner, which takes about a second once in each process. */
  def openInBackground(gpu: Int): Unit = if (!isOpening.getAndSet(true)) {
    // A failure is left to the worker, which opens the GPU too.
    val open: Runnable = () => api.LGBM_SparkDeviceName(gpu, 1, new Array(1))
    new Thread(open, "lightgbm-spark GPU start").start()
  }

  def gpuUuid(gpu: Int): String = {
    val text = new Array[Byte](128)
    check(api.LGBM_SparkDeviceUuid(gpu, text.length, text))
    Native.toString(text)
  }

  /** Loads NCCL from a path, or by a name that the system searches for. */
  def ncclVersion(path: String): String = {
    val number = readLong(api.LGBM_SparkNcclVersion(path, _))
    s"${number / 10000}.${number / 100 % 100}.${number % 100}"
  }

  /** Returns, in Base64, the id that all workers pass to [[CudaWorker.connectNccl]]. */
  def createNcclId(path: String): String = {
    val id = new Array[Byte](128)
    check(api.LGBM_SparkNcclCreateId(path, id))
    Base64.getEncoder.encodeToString(id)
  }

  lazy val rankers: RankingCopies = new RankingCopies(this, path)

  /** Sends the calling thread's log lines to `sink` in place of standard output. */
  def logTo(sink: String => Unit): Unit = {
    LightGBM.logSink.set(sink)
    check(api.LGBM_RegisterLogCallback(LightGBM.LogLines))
  }

  /** Has LightGBM check a parameter string, through the cheapest call that parses one. */
  def checkParameters(params: String): Unit =
    check(api.LGBM_GetSampleCount(1, params, new IntByReference))

  /** The library's parameters with their aliases, as JSON. */
  def parameterAliases: String = readString(api.LGBM_DumpParamAliases)

  private[loader] def check(status: Int): Unit =
    if (status != 0) throw new NativeError(api.LGBM_GetLastError().trim)

  private[loader] def create(call: PointerByReference => Int): Pointer = {
    val out = new PointerByReference
    check(call(out))
    out.getValue
  }

  private[loader] def readLong(call: LongByReference => Int): Long = {
    val out = new LongByReference
    check(call(out))
    out.getValue
  }

  /**
   * Calls a function that fills a buffer and says how long the buffer had to be. The first buffer
   * is large, since a second call writes a model anew, and pages that stay unused take no memory.
   */
  private[loader] def readString(call: (Long, LongByReference, Pointer) => Int): String = {
    def read(capacity: Long): String = closing(new NativeArena) { arena =>
      val buffer = arena.allocate(capacity)
      val length = readLong(call(capacity, _, buffer))
      if (length >= Int.MaxValue - 8)
        throw new NativeError(s"The model's text has $length bytes; the limit is 2 GB.")
      if (length > capacity) read(length)
      else new String(buffer.getByteArray(0, length.toInt - 1), UTF_8)
    }
    read(64L << 20)
  }
}

private object LightGBM {
  // RTLD_NOW | RTLD_LOCAL. JNA's default is global, which would bind a second library's calls to
  // the code of the first.
  private val OpenFlags = if (Platform.current.os == Platform.MacOS) 0x2 | 0x4 else 0x2

  private val logSink = new ThreadLocal[String => Unit]

  /** Joins the pieces of a log line. It is a singleton, because native code keeps its pointer. */
  private object LogLines extends LogCallback {
    private val line = ThreadLocal.withInitial[StringBuilder](() => new StringBuilder)

    override def invoke(text: String): Unit = {
      val pending = line.get.append(text)
      if (text.endsWith("\n")) {
        Option(logSink.get).foreach(_(pending.result().trim))
        pending.clear()
      }
    }
  }
}
