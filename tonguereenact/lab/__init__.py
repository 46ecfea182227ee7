"""What no frame needs: training, evaluation, the VLM judge, the review pages and the measuring of speed."""
