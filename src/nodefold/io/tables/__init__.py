"""Tables of edges, labels or nodes: text, spreadsheets and data frames, all as one `Table`."""
