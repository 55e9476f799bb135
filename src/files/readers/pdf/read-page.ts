import { AnnotationType, type PDFPageProxy } from "pdfjs-dist/legacy/build/pdf.mjs";
import type { TextItem } from "pdfjs-dist/types/src/display/api";
import { glanceAt } from "./draw";
import { layOut, type Piece } from "./layout";
import { withLigaturesMended } from "./ligatures";

/** The most text that a stamp or a page number on a scan may have. */
const MAX_STAMP_LENGTH = 200;

const SCAN = "[This page is a scan or a picture. What it shows is not in this text: look at it as an image.]";
const UNMAPPED =
  "[This page's fonts do not say which letters they draw, so it is like a scan: look at it as an image.]";

export interface PageReading {
  text: string;
  isScan: boolean;
}

export async function readPage(page: PDFPageProxy): Promise<PageReading> {
  const [{ items }, annotations] = await Promise.all([page.getTextContent(), page.getAnnotations()]);
  const printed = items.filter((item) => "str" in item);
  const letters = printed.map(({ str }) => str.replace(/\s/g, "")).join("");
  const unknown = letters.match(/[\p{Cc}\p{Co}\uFFFD]/gu)?.length ?? 0;
  const isUnmapped = unknown > letters.length / 3;
  const pieces = isUnmapped ? [] : await withLigaturesMended(printed.map(pieceOfText), page);
  const text = layOut([...pieces, ...annotations.flatMap(piecesOfAnnotation)]);

  if (isUnmapped) return { text: `${UNMAPPED}\n${text}`, isScan: true };
  if (letters.length > MAX_STAMP_LENGTH) return { text, isScan: false };
  const { isBlank, imageShare } = await glanceAt(page);
  const isScan = imageShare > 0.5 || (letters === "" && !isBlank);
  return { text: isScan ? `${SCAN}\n${text}` : text, isScan };
}

function pieceOfText({ str, dir, transform, width, height }: TextItem): Piece {
  const [a = 1, b = 0, c = 0, d = 1, x = 0, y = 0] = transform as number[];
  const isVertical = dir === "ttb";
  return {
    text: str.replace(/\p{Cc}/gu, " "),
    x,
    y,
    angle: Math.atan2(b, a) - (isVertical ? Math.PI / 2 : 0),
    length: isVertical ? height : width,
    size: Math.hypot(c, d),
  };
}

/** The fields of pdf.js's annotations that are read here. */
interface Annotation {
  annotationType: number;
  rect: [left: number, bottom: number, right: number, top: number];
  hidden?: boolean;
  contentsObj?: { str: string };
  fieldName?: string;
  alternativeText?: string;
  fieldValue?: string | string[] | null;
  checkBox?: boolean;
  radioButton?: boolean;
  exportValue?: string;
  buttonValue?: string;
  options?: { exportValue: string; displayValue: string }[];
}

/** What has been filled in or written on a page is not part of its text, and is put where it stands. */
function piecesOfAnnotation(annotation: Annotation): Piece[] {
  const { annotationType, rect, fieldName, alternativeText, contentsObj, hidden } = annotation;
  const isField = annotationType === AnnotationType.WIDGET;
  const value = (isField ? valueOfField(annotation) : contentsObj?.str)?.replace(/\s+/g, " ").trim();
  if (!value || hidden || annotationType === AnnotationType.LINK || annotationType === AnnotationType.POPUP)
    return [];
  const label = isField ? (alternativeText || fieldName || "field").replace(/\s+/g, " ") : "comment";
  const [left, bottom, right, top] = rect;
  const size = 10;
  const y = Math.max((bottom + top) / 2, top - size) - size / 3;
  return [{ text: ` [${label}: ${value}] `, x: left, y, angle: 0, length: right - left, size }];
}

function valueOfField(field: Annotation): string {
  const { fieldValue, checkBox, radioButton, exportValue, buttonValue, options } = field;
  if (checkBox || radioButton)
    return fieldValue && fieldValue === (exportValue ?? buttonValue) ? "checked" : "not checked";
  return [fieldValue ?? []]
    .flat()
    .map((value) => options?.find(({ exportValue }) => exportValue === value)?.displayValue ?? value)
    .join(", ");
}
