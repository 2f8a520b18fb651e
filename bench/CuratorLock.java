import java.lang.management.ManagementFactory;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.framework.recipes.locks.InterProcessMutex;
import org.apache.curator.retry.RetryOneTime;

/** Contends for Curator's lock. Arguments and output are those of kazoo_lock.py. */
public class CuratorLock {
    static final AtomicLong acquisitions = new AtomicLong();
    static volatile boolean isOver;

    static void contend(String host, String path) {
        try (CuratorFramework client = CuratorFrameworkFactory.newClient(host, new RetryOneTime(1))) {
            client.start();
            InterProcessMutex lock = new InterProcessMutex(client, path);
            while (!isOver) {
                lock.acquire();
                acquisitions.incrementAndGet();
                lock.release();
            }
        } catch (Exception error) {
            error.printStackTrace();
            System.exit(1);
        }
    }

    static long cpuNanoseconds() {
        return ((com.sun.management.OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean())
            .getProcessCpuTime();
    }

    public static void main(String[] arguments) throws InterruptedException {
        for (int left = Integer.parseInt(arguments[1]); left > 0; left--)
            new Thread(() -> contend(arguments[0], "/curator-lock")).start();
        Thread.sleep((long) (1000 * Double.parseDouble(arguments[2])));
        long cpu = cpuNanoseconds(), first = acquisitions.get(), start = System.nanoTime();
        Thread.sleep((long) (1000 * Double.parseDouble(arguments[3])));
        System.out.println((acquisitions.get() - first) + " " + (System.nanoTime() - start) + " "
                           + (cpuNanoseconds() - cpu));
        isOver = true;
    }
}
