/** Where a rule that is carried over can still give another answer than Glue's. The import prints those that apply. */
export const DIFFERENCES = {
  emptyFields: "in CSV, Weir reads an unquoted empty field as null, where Glue gives a text column an empty string",
  nullUnderKeyword: "a null fails, as it does in Deequ, though AWS's reference says that != and not in let it pass",
  alternatives: "as in Deequ, the pattern a|b becomes ^a|b$; write ^(a|b)$ if the whole value must match",
  notMatches:
    "a value fails if the whole of it matches, as AWS's reference says; Glue may also fail one that starts so",
  casts: "Weir reads a few spellings that Spark cannot cast, such as 25.01.2027 for a date and 1e3 for an integer",
  history: "Weir compares with published deliveries only, and reports the first one, for which Glue takes last() as 0",
  negativeHistory: "if the earlier figure is negative, Weir's percentage bounds its size, and Glue's factor its value",
  alias: "the reference's alias is taken as the name of a Weir dataset, whose latest passed file is used",
  missingKeys: "Weir counts each row with a missing key and skips null keys; Glue counts each missing key once",
  nullKeys: "a null key fails here, as it does in Glue unless the reference has one too",
  selectedKey: "Weir judges each row by itself; Glue also passes a row whose selected columns equal a passing row's",
  wholeFileOr: "each side of or is judged over the whole file, as is Glue's default; --composite row judges each row",
  sizes: "a KB is taken as 1,024 bytes, and the parts of a delivery are added up",
  structs: "a struct counts as its fields, where Glue counts it once",
} as const;

/** Records a difference for the rule that is being translated. */
export type Note = (difference: string) => void;
