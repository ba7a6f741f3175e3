package lightgbm_spark.network

import java.io.IOException
import java.net.{InetAddress, ServerSocket, Socket}
import java.nio.ByteBuffer
import java.nio.charset.StandardCharsets.ISO_8859_1
import java.util.concurrent.Executors

import scala.concurrent.{Await, ExecutionContext, Future}
import scala.concurrent.duration._
import scala.util.{Random, Try}

import lightgbm_spark.util.closing
import org.apache.spark.SparkConf
import org.scalatest.BeforeAndAfterAll
import org.scalatest.funsuite.AnyFunSuite

class SocketCommunicatorSuite extends AnyFunSuite with BeforeAndAfterAll {
  private val Host = "127.0.0.1"
  private val threads = Executors.newCachedThreadPool()
  private implicit val context: ExecutionContext = ExecutionContext.fromExecutor(threads)

  override def afterAll(): Unit = threads.shutdown()

  /** @param meddle sees where the workers listen, and says where they are to be called */
  private def communicator[A](size: Int, encrypts: Boolean, timeout: FiniteDuration = 30.seconds)(
      meddle: Seq[Address] => Seq[Address])(work: SocketCommunicator => A): Seq[Try[A]] = {
    val secret = new Secret(encrypts)
    val servers = Vector.tabulate(size)(new AuthenticatingServer(Host, 0 to 0, secret, _))
    val addresses = meddle(servers.indices.map(rank => Address(Host, servers(rank).port, rank)))
    val runs = servers.indices.map { rank =>
      Future(Try(closing(new Poller(() => ())) { poller =>
        closing(new SocketCommunicator(rank, size, poller, timeout)) { own =>
          closing(servers(rank))(own.connect(_, addresses, secret))
          work(own)
        }
      }))
    }
    runs.map(Await.result(_, 2.minutes))
  }

  /** Stands between two workers, and passes on what `change` makes of the caller's bytes. */
  private def tapped(change: (Int, Int) => Int)(addresses: Seq[Address]): Seq[Address] = {
    val tap = new ServerSocket(0, 1, InetAddress.getByName(Host))
    def copy(from: Socket, to: Socket, change: (Int, Int) => Int) = Future {
      val bytes = Iterator.continually(from.getInputStream.read()).takeWhile(_ >= 0)
      try
        bytes.zipWithIndex.foreach { case (byte, at) => to.getOutputStream.write(change(at, byte)) }
      finally to.close()
    }
    Future {
      val (caller, callee) = (closing(tap)(_.accept()), new Socket(Host, addresses.head.port))
      copy(caller, callee, change)
      copy(callee, caller, (_, byte) => byte)
    }
    addresses.updated(0, addresses.head.copy(port = tap.getLocalPort))
  }

  private def tell(own: SocketCommunicator, text: String): String = {
    val received = new Array[Byte](text.length)
    own.exchange(
      _ => ByteBuffer.wrap(text.getBytes(ISO_8859_1)),
      (_, _) => ByteBuffer.wrap(received))
    new String(received, ISO_8859_1)
  }

  for (encrypts <- Seq(false, true)) {
    test(s"messages of any size reach the worker that they are for, encrypted: $encrypts") {
      def message(from: Int, to: Int, size: Int) =
        Array.tabulate(size * from)(_ + 0.1 * from + 0.01 * to)
      val results = communicator(4, encrypts)(identity) { own =>
        Seq(0, 1, 8192, 500001).forall { size =>
          own.allToAll(message(own.rank, _, size)).zipWithIndex.forall { case (values, from) =>
            values.sameElements(message(from, own.rank, size))
          }
        }
      }
      assert(results.map(_.get) == Seq.fill(4)(true))
    }

    test(s"a tap reads the traffic unless it is encrypted: $encrypts") {
      val seen = new StringBuffer
      val tap = tapped { (_, byte) => seen.append(byte.toChar); byte } _
      assert(
        communicator(2, encrypts)(tap)(tell(_, "the labels")).map(_.get) == Seq.fill(2)(
          "the labels"))
      assert(seen.toString.contains("the labels") == !encrypts)
    }
  }

  test("traffic is encrypted where Spark's is") {
    def encrypts(key: String) =
      Secret.create(new SparkConf(false).set(key, "true")).encrypts
    assert(Seq("spark.network.crypto.enabled", "spark.ssl.rpc.enabled").forall(encrypts))
    assert(!encrypts("spark.authenticate"))
  }

  test("an altered bit of an encrypted message is an error") {
    val tap = tapped((at, byte) => if (at == 75) byte ^ 1 else byte) _
    val failure = communicator(2, encrypts = true)(tap)(tell(_, "the labels")).head.failed.get
    assert(failure.getMessage.contains("altered"))
  }

  test("strays, silent callers and the workers of another fit neither join nor stall") {
    var strays = Seq.empty[Socket]
    var outsider = Future.successful(Try(()))
    val meddle = { addresses: Seq[Address] =>
      strays = for (address <- addresses; size <- Seq(0, 0, 1, 51, 52, 5000)) yield {
        val socket = new Socket(Host, address.port)
        socket.getOutputStream.write(Array.fill(size)(new Random(size).nextInt().toByte))
        socket
      }
      strays.head.close()
      outsider = Future(Try(closing(new Poller(() => ())) {
        AuthenticatingServer.connect(addresses.head, new Secret(false), 1, _, 30.seconds).close()
      }))
      Thread.sleep(300)
      addresses
    }
    val sums =
      communicator(3, encrypts = false)(meddle)(own => own.sum(Array(own.rank + 1.0))(0))
    strays.foreach(_.close())
    assert(sums.map(_.get) == Seq(6, 6, 6))
    assert(Await.result(outsider, 1.minute).failed.get.isInstanceOf[IOException])
  }

  test("a server listens on its own address alone") {
    closing(new AuthenticatingServer(Host, 0 to 0, new Secret(false), 0)) { server =>
      val channel = server.interests.head._1.asInstanceOf[java.nio.channels.ServerSocketChannel]
      assert(channel.socket.getInetAddress.getHostAddress == Host)
    }
  }

  test("a worker that leaves, and one that falls silent, are named") {
    def failure(other: => Unit) = communicator(3, encrypts = false, 2.seconds)(identity) { own =>
      if (own.rank == 2) other else { own.sum(Array(1.0)); () }
    }.head.failed.get.getMessage
    assert(failure(()).contains("could not reach worker"))
    assert(failure(Thread.sleep(4000)) == "it heard nothing of worker 2 for the timeout of 2.0 s")
  }
}
