const light = `color-scheme: light; --page: #f6f7f9; --paper: #fff; --shade: #f1f3f6; --ink: #1b2230; --soft: #566072;
  --line: #d9dde5; --stroke: #7b8598; --accent: #2452c9; --accent-wash: #e5ecff; --bad: #b42318; --bad-wash: #fde7e4;
  --good: #11683f; --good-wash: #e2f4ea; --warn: #875200; --warn-wash: #fdf0d3; --heat: #c9463a; --heat-ink: #fff;`;

const dark = `color-scheme: dark; --page: #0f131a; --paper: #171c26; --shade: #1f2633; --ink: #e6eaf2; --soft: #a0aabc;
  --line: #313a4b; --stroke: #7f8ba1; --accent: #8fb0ff; --accent-wash: #21325c; --bad: #ff9b8f; --bad-wash: #47201e;
  --good: #7ad7a5; --good-wash: #16332a; --warn: #f2c166; --warn-wash: #3b2e12; --heat: #a8433a; --heat-ink: #fff;`;

/** The colours of every picture. They follow the reader's setting unless the root element has a `data-theme`. */
export const themeStyle = `
:root { ${light} }
:root[data-theme="dark"] { ${dark} }
@media screen and (prefers-color-scheme: dark) { :root:not([data-theme="light"]) { ${dark} } }`;
