// SPDX-License-Identifier: GPL-2.0-or-later
// Finds the representatives of random elements in a forest of disjoint sets.
program Sets;

{$mode objfpc}

uses Linux, SysUtils, UnixType;

const
  Labels: array[0..1] of string = ('small', 'large');
  // Every step follows as many links, however deep the trees.
  StepLinks = 20000;

type
  TForest = array of Int64;

var
  Forests: array[0..1] of TForest;
  Sum: Int64 = 0;

function SecondsOn(Clock: Integer): Double;
var
  Time: TTimeSpec;
begin
  clock_gettime(Clock, @Time);
  Result := Time.tv_sec + Double(Time.tv_nsec) / 1e9;
end;

function MakeForest(Count: Integer): TForest;
var
  I: Integer;
begin
  Result := nil;
  SetLength(Result, Count);
  for I := 1 to Count - 1 do
    if Random(8) = 0 then Result[I] := I else Result[I] := Random(I);
end;

procedure Step(const Parents: TForest);
var
  Links: Integer = 0;
  At: Int64;
begin
  while Links < StepLinks do
  begin
    At := Random(Length(Parents));
    repeat
      At := Parents[At];
      Inc(Links);
    until Parents[At] = At;
    Inc(Sum, At);
  end;
end;

var
  Truth: Text;
  Turn, Steps: Integer;
  Used, Start, Finish: Double;
begin
  Forests[0] := MakeForest(2000);
  Forests[1] := MakeForest(50000000);
  Assign(Truth, ParamStr(1));
  Rewrite(Truth);
  WriteLn(Truth, 'time,label,steps,cpu');
  for Turn := 0 to ParamCount - 2 do
  begin
    Used := SecondsOn(CLOCK_PROCESS_CPUTIME_ID);
    Start := SecondsOn(CLOCK_MONOTONIC);
    Finish := Start + StrToFloat(ParamStr(Turn + 2));
    Steps := 0;
    while SecondsOn(CLOCK_MONOTONIC) < Finish do
    begin
      Step(Forests[Turn mod 2]);
      Inc(Steps);
    end;
    WriteLn(Truth, Start:0:6, ',', Labels[Turn mod 2], ',', Steps, ',',
      SecondsOn(CLOCK_PROCESS_CPUTIME_ID) - Used:0:6);
  end;
  WriteLn(Truth, SecondsOn(CLOCK_MONOTONIC):0:6, ',end,0,0');
  Close(Truth);
end.
