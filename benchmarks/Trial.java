import java.io.FileReader;
import weka.classifiers.trees.J48;
import weka.core.Instances;

/** For each ARFF file: J48's nodes, its ten-fold accuracy, and its best time of four fits. */
public class Trial {
    static J48 fit(Instances data) throws Exception {
        J48 tree = new J48();
        tree.buildClassifier(data);
        return tree;
    }

    public static void main(String[] args) throws Exception {
        boolean timing = args[0].equals("time");
        for (int a = 1; a < args.length; a++) {
            Instances data = new Instances(new FileReader(args[a]));
            data.setClassIndex(data.numAttributes() - 1);
            int n = data.numInstances();
            double nodes = 0, right = 0, seconds = Double.MAX_VALUE;
            for (int repeat = 0; repeat < (timing ? 4 : 1); repeat++) {
                long start = System.nanoTime();
                nodes = fit(data).measureTreeSize();
                seconds = Math.min(seconds, (System.nanoTime() - start) / 1e9);
            }
            for (int fold = 0; fold < (timing ? 0 : 10); fold++) {
                Instances train = new Instances(data, n);
                for (int i = 0; i < n; i++) if (i % 10 != fold) train.add(data.instance(i));
                J48 tree = fit(train);
                for (int i = fold; i < n; i += 10)
                    if (tree.classifyInstance(data.instance(i)) == data.instance(i).classValue()) right++;
            }
            System.out.println(nodes + " " + 100 * right / n + " " + seconds);
        }
    }
}
