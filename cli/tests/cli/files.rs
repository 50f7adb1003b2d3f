//! Compressed files, folders, spreadsheets and standard input.
