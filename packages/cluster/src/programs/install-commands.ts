/** A program's name with each packager that carries it. */
export interface PackageNames {
  debian?: string;
  brew?: string;
  conda?: string;
}

/** Commands to paste, one line for each packager. */
export function installCommands({ debian, brew, conda }: PackageNames): string {
  return [
    debian && `  Debian, Ubuntu:  sudo apt-get install ${debian}`,
    brew && `  macOS:           brew install ${brew}`,
    conda && `  conda:           conda install -c conda-forge --override-channels ${conda}`,
  ]
    .filter(Boolean)
    .join("\n");
}
