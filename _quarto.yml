project:
  type: website
  render: [index.ipynb, "nbs/**/*.ipynb"]
  resources: [katex]

format:
  html:
    theme: [cosmo, theme.scss]
    toc: true
    code-overflow: wrap
    tbl-colwidths: false
    grid: {sidebar-width: 280px, body-width: 940px, margin-width: 200px}
    html-math-method: {method: katex, url: /katex/}

metadata-files: [nbdev.yml]

website:
  page-navigation: true
  navbar:
    search: true
  sidebar:
    style: floating
    collapse-level: 1
    contents:
      - index.ipynb
      - section: "Guides"
        contents:
          - nbs/guides/how_choose.ipynb
          - nbs/guides/how_two_files.ipynb
          - nbs/guides/how_table.ipynb
          - nbs/guides/how_rank.ipynb
          - nbs/guides/how_groups.ipynb
          - nbs/guides/how_tree.ipynb
          - nbs/guides/how_scale.ipynb
          - nbs/guides/how_coming_from.ipynb
      - section: "1. Graphs"
        contents:
          - nbs/1_graphs/01_graph.ipynb
          - nbs/1_graphs/02_random_graph.ipynb
          - nbs/1_graphs/03_hypergraph.ipynb
          - nbs/1_graphs/04_neighbor_graphs.ipynb
          - nbs/1_graphs/05_views.ipynb
      - section: "2. Solvers"
        contents:
          - nbs/2_solvers/01_operators.ipynb
          - nbs/2_solvers/02_jacobi.ipynb
          - nbs/2_solvers/03_krylov.ipynb
          - nbs/2_solvers/04_solve.ipynb
          - nbs/2_solvers/05_heat_series.ipynb
          - nbs/2_solvers/06_partitioning.ipynb
      - section: "3. Propagation"
        contents:
          - nbs/3_propagation/01_optimisation.ipynb
          - nbs/3_propagation/02_harmonic.ipynb
          - nbs/3_propagation/03_coem.ipynb
          - nbs/3_propagation/04_consistency.ipynb
          - nbs/3_propagation/05_multirankwalk.ipynb
          - nbs/3_propagation/06_seeds.ipynb
          - nbs/3_propagation/07_adsorption.ipynb
          - nbs/3_propagation/08_modified_adsorption.ipynb
          - nbs/3_propagation/09_count_min.ipynb
          - nbs/3_propagation/10_sketched_adsorption.ipynb
          - nbs/3_propagation/11_two_step.ipynb
          - nbs/3_propagation/12_cosine.ipynb
          - nbs/3_propagation/13_compatibility.ipynb
          - nbs/3_propagation/14_belief.ipynb
          - nbs/3_propagation/15_poisson.ipynb
          - nbs/3_propagation/16_local_push.ipynb
          - nbs/3_propagation/17_power_iteration.ipynb
      - section: "4. Heat"
        contents:
          - nbs/4_heat/01_model.ipynb
          - nbs/4_heat/02_node_classifier.ipynb
          - nbs/4_heat/03_table_classifier.ipynb
          - nbs/4_heat/04_choosing.ipynb
          - nbs/4_heat/05_kernel.ipynb
      - section: "5. Ranking"
        contents:
          - nbs/5_ranking/01_pagerank.ipynb
          - nbs/5_ranking/02_dangling.ipynb
          - nbs/5_ranking/03_crawl.ipynb
          - nbs/5_ranking/04_local_prediction.ipynb
          - nbs/5_ranking/05_trustrank.ipynb
          - nbs/5_ranking/06_diffusion_rank.ipynb
          - nbs/5_ranking/07_communities.ipynb
          - nbs/5_ranking/08_overlap.ipynb
          - nbs/5_ranking/09_simrank.ipynb
      - section: "6. Dependency"
        contents:
          - nbs/6_dependency/01_measures.ipynb
          - nbs/6_dependency/02_random_graphs.ipynb
          - nbs/6_dependency/03_c45.ipynb
          - nbs/6_dependency/04_gamma_tree.ipynb
          - nbs/6_dependency/05_random_graph_tree.ipynb
          - nbs/6_dependency/06_selection.ipynb
          - nbs/6_dependency/07_kernels.ipynb
          - nbs/6_dependency/08_rankings.ipynb
      - section: "7. Hypergraphs"
        contents:
          - nbs/7_hypergraphs/01_weights.ipynb
          - nbs/7_hypergraphs/02_vote.ipynb
          - nbs/7_hypergraphs/03_discriminative.ipynb
          - nbs/7_hypergraphs/04_collective.ipynb
          - nbs/7_hypergraphs/05_cut.ipynb
          - nbs/7_hypergraphs/06_tuning.ipynb
          - nbs/7_hypergraphs/07_segmentation.ipynb
          - nbs/7_hypergraphs/08_spectra.ipynb
          - nbs/7_hypergraphs/09_centrality.ipynb
          - nbs/7_hypergraphs/10_new_nodes.ipynb
      - section: "8. The automatic model"
        contents:
          - nbs/8_auto/01_stacking.ipynb
          - nbs/8_auto/02_evidence.ipynb
          - nbs/8_auto/03_combiner.ipynb
          - nbs/8_auto/04_refinement.ipynb
          - nbs/8_auto/05_classify.ipynb
          - nbs/8_auto/06_evaluate.ipynb
          - nbs/8_auto/07_transductive.ipynb
      - section: "Studies"
        contents:
          - nbs/guides/reproductions.ipynb
          - nbs/guides/study_auto.ipynb
          - nbs/guides/study_seeds.ipynb
          - nbs/guides/study_propagation.ipynb
          - nbs/guides/study_sketch.ipynb
          - nbs/guides/study_heat.ipynb
          - nbs/guides/study_tables.ipynb
          - nbs/guides/study_crawls.ipynb
          - nbs/guides/study_farms.ipynb
          - nbs/guides/study_trees.ipynb
          - nbs/guides/study_dependency.ipynb
          - nbs/guides/study_hypergraphs.ipynb
          - nbs/guides/study_railways.ipynb
      - section: "Look-up"
        contents:
          - nbs/guides/reference.ipynb
          - nbs/guides/files.ipynb
          - nbs/guides/limits.ipynb
          - nbs/guides/performance.ipynb
          - nbs/guides/contributing.ipynb
      - section: "Appendix"
        contents:
          - section: "Solvers"
            contents: "nbs/appendix/solvers/*.ipynb"
          - section: "Graphs"
            contents: "nbs/appendix/graphs/*.ipynb"
          - section: "Propagation"
            contents: "nbs/appendix/propagation/*.ipynb"
          - section: "Heat"
            contents: "nbs/appendix/heat/*.ipynb"
          - section: "Ranking"
            contents: "nbs/appendix/ranking/*.ipynb"
          - section: "Dependency"
            contents: "nbs/appendix/dependency/*.ipynb"
          - section: "Hypergraphs"
            contents: "nbs/appendix/hypergraphs/*.ipynb"
          - section: "The automatic model"
            contents: "nbs/appendix/auto/*.ipynb"
          - section: "Scale"
            contents: "nbs/appendix/distributed/*.ipynb"
          - section: "Metrics"
            contents: "nbs/appendix/metrics/*.ipynb"
          - section: "Files"
            contents: "nbs/appendix/io/*.ipynb"
          - section: "Data sets"
            contents: "nbs/appendix/datasets/*.ipynb"
          - section: "Pictures"
            contents: "nbs/appendix/plot/*.ipynb"
          - section: "Commands"
            contents: "nbs/appendix/cli/*.ipynb"
          - nbs/appendix/site.ipynb
